"""Tables in parts: stacked in memory (parts, agreeing, stacking), or on disk, on one machine or a Dask cluster.

On disk, the parts are typed and stored in a scratch folder that all workers see. A recipe is fitted on a sample;
rows are dealt into batches that each hold what a step must see at once; the ordinary runner replays the recipe on
each batch; and the rows go back to their parts. Every task reads and writes files, so any can be run again.
"""
