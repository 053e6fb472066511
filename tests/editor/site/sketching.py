"""The site editor, through Django's test client."""

from bs4 import BeautifulSoup

from dashboard.editor import drafts
from tests.editor.editing import Tab


class SiteTab(Tab):
    @classmethod
    def on(cls, web, maker, site):
        return cls(web, drafts.begin(maker, site).get_absolute_url())

    def view(self, path="show", **body):
        answer = self.send(f"site/{path}", **body)
        assert "error" not in answer, answer
        return BeautifulSoup(answer["html"], "lxml")

    def type(self, place, texts, **more):
        return self.view("edit", place=place, typed={f"f-{key}": text for key, text in texts.items()}, **more)

    def arrange(self, action, place, target=""):
        """The place that is chosen afterwards, or the refusal."""
        answer = self.send("site/arrange", action=action, place=place, target=target)
        return answer.get("error") or answer["place"]


def errors(view):
    """Each refused field's text and message."""
    return {
        field["name"].removeprefix("f-"): (
            field.get("value", field.text.strip()),
            view.find(id=f"{field['name']}-error").text,
        )
        for field in view.select("[aria-invalid]")
    }


def shape(holder):
    """The tree's names: a group is (name, [its parts])."""
    return [(part.name, shape(part)) if hasattr(part, "children") else part.name for part in holder.children]
