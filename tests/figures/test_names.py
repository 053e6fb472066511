import pytest

from scheduler.figures.names import shortened


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["n1", "n2"], ["n1", "n2"]),
        (["k07-01.hpc.example.edu", "k07-11.hpc.example.edu"], ["k07-01…", "k07-11…"]),
        (["cluster_compute_1204", "cluster_compute_1205"], ["…1204", "…1205"]),
        (["big-cluster-node-7.example.org", "big-cluster-node-8.example.org"], ["…7…", "…8…"]),
        (["alpha-node-number-01", "gamma-node-number-01", "gamma-node-number-02"],
         ["alpha-n…ber-01", "gamma-n…ber-01", "gamma-n…ber-02"]),
        (["the_only_long_node"], ["…nly_long_node"]),
    ],
)  # fmt: skip
def test_row_labels_keep_the_part_that_differs(names, labels):
    assert shortened(names, 14) == labels
