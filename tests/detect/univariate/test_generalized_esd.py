import numpy as np

from tabwash.detect import GeneralizedESD, Grubbs


def test_rosners_example_which_masks_itself_from_grubbs(case):
    known = case("nist-rosner-gesd")
    values, expected = known["input"]["x"], known["expected"]
    fitted = GeneralizedESD(**known["parameters"]).fit(values)
    np.testing.assert_allclose(fitted.tests()["statistic"], expected["R"], atol=known["tolerance"]["R"])
    np.testing.assert_allclose(fitted.tests()["critical"], expected["critical"], atol=known["tolerance"]["critical"])
    assert fitted.detect(values)["row"].to_list() == expected["outlier_rows"]
    assert GeneralizedESD().fit(values).detect(values)["row"].to_list() == expected["outlier_rows"]
    assert Grubbs().fit(values).detect(values)["row"].to_list() == expected["iterated_grubbs_rows"]


def test_side_and_the_most_outliers():
    values = [*np.linspace(-1, 1, 40), 9, 10, 11, -12]
    assert GeneralizedESD(side="max").fit(values).detect(values)["value"].to_list() == ["11", "10", "9"]
    assert GeneralizedESD(max_outliers=2).fit(values).detect(values)["value"].to_list() == ["-12", "11"]


def test_normal_samples_are_flagged_about_as_often_as_alpha_says():
    samples = np.random.default_rng(0).normal(size=(40, 400))
    assert 0.02 < (GeneralizedESD().fit(samples).learned()["outliers"] > 0).mean() < 0.09
