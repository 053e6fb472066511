import numpy as np
import pytest

from scheduler.examples import EXAMPLES
from scheduler.figures import filtered


@pytest.mark.parametrize("slug", EXAMPLES)
def test_the_usage_of_all_groups_adds_up_to_that_of_the_run(example_run, slug):
    result = example_run(slug).result()
    whole = result.usage.drop("time_s").to_numpy()
    total = np.zeros(whole.shape)
    for size in result.jobs["size"].unique():
        own = filtered.usage(result, (("size", str(size)),))
        rows = np.searchsorted(own["time_s"], result.usage["time_s"], "right") - 1
        total += own.drop("time_s").to_numpy()[rows]
    assert total == pytest.approx(whole)
