import pytest


@pytest.fixture
def editing(web, maker):
    """editing(site) opens it in the editor."""
    from tests.editor.site.sketching import SiteTab  # Django is not set up when this file is read.

    return lambda site: SiteTab.on(web, maker, site)
