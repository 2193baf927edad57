import re
from urllib.parse import urlsplit

from tabwash.workbench import Workbench


class Visitor:
    def __init__(self, out):
        self.workbench = Workbench(out)
        self.address = urlsplit(self.workbench.url)
        self.client, self.edition = self.workbench.app.test_client(), ""
        self.edition = re.search(r'data-edition="(\w+)"', self.ask("/").text)[1]

    def ask(self, path, form=None, headers=None, **query):
        query = {"token": self.address.query.partition("=")[2], "edition": self.edition} | query
        options = {"base_url": f"http://{self.address.netloc}", "query_string": query, "headers": headers}
        return self.client.open(path, method="GET" if form is None else "POST", data=form, **options)

    def close(self):
        self.workbench.close()

    def problems(self, **filters):
        return re.findall(r'data-problem="(\d+)"', self.ask("/problems", **filters).json["items"])
