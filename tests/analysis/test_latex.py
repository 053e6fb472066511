import polars as pl

from scheduler.analysis.latex import latex


def test_text_is_escaped_and_numbers_are_rounded_and_set_right():
    table = pl.DataFrame(
        {
            "name": ["[a] R&D 5% #1", "\\input{x}\n~_^$", None],
            "wait_s": [12345.678, -0.0123456, float("nan")],
            "jobs": [1000, 0, None],
        }
    )
    assert latex(table).decode().splitlines() == [
        r"% Needs \usepackage{booktabs}",
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"name & wait\_s & jobs \\",
        r"\midrule",
        r"{[}a] R\&D 5\% \#1 & 12,346 & 1,000 \\",
        r"\textbackslash{}input\{x\} \textasciitilde{}\_\textasciicircum{}\$ & $-$0.01235 & 0 \\",
        r"-- & -- & -- \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_a_long_table_breaks_across_pages_and_says_what_it_leaves_out():
    lines = latex(pl.DataFrame({"job": range(2003)})).decode().splitlines()
    assert lines[1] == r"\begin{longtable}{r}"
    assert lines[-4:-2] == [r"1,999 \\", r"\multicolumn{1}{l}{and 3 more rows} \\"]
