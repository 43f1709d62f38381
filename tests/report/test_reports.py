import re

import numpy as np
import pytest

import exante as ea


def verdict(page, claim):
    return re.search(re.escape(claim) + r'[^<]*</td>\s*<td[^>]*class="verdict[^>]*>([^<]+)', page)[1]


def test_the_2020_report_gives_computed_verdicts(tmp_path):
    page = ea.paper(2020, populations=3, progress=False).report(tmp_path / "page.html").read_text(encoding="utf-8")
    assert verdict(page, "Homogeneity is highest under partial") == "holds"
    assert verdict(page, "Omniscient welfare does not move with rho") != "holds"
    assert page.count("<img") == 5


def test_a_comparison_shows_the_frontier_the_questions_and_what_each_knew(tmp_path):
    size = {"items": 40, "users": 4, "periods": 3, "populations": 2}
    run = ea.simulate(None, "none,balanced,ex-ante(priors=learned)", questions=2, out=tmp_path, **size)
    page = run.report().read_text(encoding="utf-8")
    assert {each.name for each in tmp_path.glob("figures/*.pdf")} == {"frontier.pdf", "periods.pdf", "questions.pdf"}
    assert "of what she then takes.</td><td>the laws of the world; every common value</td>" in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert ea.load_run(tmp_path).report().read_text(encoding="utf-8") == page


def test_names_stay_text_and_anything_can_be_drawn_against_anything(tmp_path):
    class Odd:
        name = r"=_<script>$\bad{$"

        def recommend(self, view):
            return view.top(np.ones(view.items))

    study = {"items": 30, "users": 1, "periods": 1, "populations": 1, "choice": ["free", "slate"]}
    run = ea.run(study | {"recommenders": [Odd, "collaborative(rank=[1, 2])"]}, tmp_path)
    page = run.report(metrics=["gini", "diversity"]).read_text(encoding="utf-8")
    assert "<script>" not in page
    assert "\n=_" not in (tmp_path / "summary.csv").read_text()
    assert {each.stem for each in tmp_path.glob("figures/*.svg")} == {"by-choice", "by-rank", "frontier"}
    with pytest.raises(ea.ExanteError, match="Did you mean 'choice'"):
        run.report(against="choise")
