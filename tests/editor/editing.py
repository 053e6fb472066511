"""An open editor, through Django's test client."""

from dashboard.editor import drafts
from dashboard.editor.models import Draft


class Tab:
    def __init__(self, web, address):
        self.web, self.address = web, address
        self.at = self.draft.head

    @classmethod
    def of(cls, web, item, version=""):
        return cls(web, web.post(f"/library/{item.pk}/edit", {"version": version}).url)

    @classmethod
    def new(cls, web, kind="workload"):
        return cls(web, web.post(f"/{kind}s/new").url)

    @property
    def draft(self):
        return Draft.objects.get(pk=self.address.split("/")[2])

    @property
    def model(self):
        return drafts.model(self.draft)

    def send(self, path, /, **body):
        answer = self.web.post(self.address + path, {"at": self.at, **body}, "application/json").json()
        self.at = answer["state"]["at"]
        return answer

    def retype(self, old, new, **choice):
        """Replace text in the source view, without applying it."""
        shown = self.send("source", **choice)
        assert old in shown["text"]
        place = {key: shown[key] for key in ("view", "file", "step")}
        return self.send("source/keep", text=shown["text"].replace(old, new), **place)
