"""Cells that use numpy, pandas, scipy and matplotlib. These run in a project's sandbox on the toolbox."""

from __future__ import annotations

import shutil
from importlib import import_module
from pathlib import Path

from driver import WAY_ON, CellTest

FIGURES = Path("/tmp/.figures")
TABLE = (
    "import numpy as np, pandas as pd\n"
    "df = pd.DataFrame({'os': ['<b>x</b>', '<script>'], 'n': [1.5, np.nan],"
    " 'day': pd.to_datetime(['2024-02-29', None])})"
)


def setUpModule() -> None:
    """Once, rather than in each test's process."""
    for name in ("pandas", "pandas.io.formats.style", "matplotlib.pyplot"):
        import_module(name)


class Restricted(CellTest):
    restricted = True

    def test_the_libraries_work_in_full(self) -> None:
        self.passes(f"{TABLE}\nimport scipy.stats\nfrom scipy import io, signal")
        for code, result in (
            ("float(scipy.stats.norm.cdf(0)), scipy.signal is signal", "(0.5, True)"),
            ("df.eval('n * 2').tolist(), df.os[0]", "([3.0, nan], '<b>x</b>')"),
            ("limit = 1\nlen(df.query('n > @limit'))", "1"),
            ("(np.zeros(20000) * 3).size, ([2] * np.arange(20000)).size", "(20000, 20000)"),
            (
                "a = b = np.ones(2); a *= 20000; a[0] *= 2; df['n'] *= 2; df.n *= 2\nb.tolist(), float(df.n[0])",
                "([40000.0, 20000.0], 6.0)",
            ),
            ("str(np.eye(1)), 'mean' in str(df.describe())", "('[[1.]]', True)"),
            ("len(pd.Series(np.arange(200000)).map(lambda n: n))", "200000"),
        ):
            self.gives(code, result)
        self.assertIn("numpy, operator, pandas", self.ask("modules")["text"])

    def test_the_rules_hold_within_them(self) -> None:
        self.passes(TABLE)
        self.fails("pd.io.common.os", "Blocked")
        self.fails("[0] * np.int64(10**10)", "LimitExceeded")
        self.fails("df.groupby('os').n.agg(lambda n: range(10**6))", "LimitExceeded")

    def test_a_warning_names_the_cell(self) -> None:
        self.assertRegex(self.passes("import numpy\nbig = numpy.array([1e308])\nbig * big")["stderr"], "^<cell 1>:3: ")

    def test_files_and_pictures_point_to_full_mode(self) -> None:
        self.passes(TABLE)
        for code in ("pd.read_csv('sales.csv')", "np.loadtxt('sales.csv')"):
            error = self.fails(code, "FileNotFoundError")["error"]
            self.assertIn(WAY_ON, error["message"])
            self.assertIn(WAY_ON, error["traceback"])
        for code in ("df.to_csv('out.csv')", "df.to_csv('out.csv'); 1", "np.save('out', df.n)"):
            self.assertRegex(self.fails(code, "Blocked")["error"]["message"], f"^out.* was not saved.*{WAY_ON}")
        self.fails("pd.read_csv('out.csv')", "FileNotFoundError")
        self.assertEqual(self.passes("df.to_csv()[:1]")["result"], "','")
        self.assertIn(WAY_ON, self.passes("df.n.plot()")["warnings"][0])
        self.assertEqual(self.passes("1")["warnings"], [])
        self.restricted = False
        self.assertNotIn(WAY_ON, self.traceback("pd.read_csv('sales.csv')", "FileNotFoundError"))


class Tables(CellTest):
    def test_text_and_escaped_html(self) -> None:
        self.passes(TABLE)
        reply = self.passes("df")
        for text in ("NaN", "NaT", "2024-02-29"):
            self.assertIn(text, reply["result"])
            self.assertIn(f"<td>{text}</td>", reply["html"])
        self.assertIn("<td>&lt;b&gt;x&lt;/b&gt;</td>", reply["html"])
        self.assertIn("<td>1.5</td>", self.passes("df.n")["html"])
        self.assertIn("<table", self.passes("pd.DataFrame()")["html"])
        self.assertIsNone(self.passes("other = df")["html"])

    def test_a_styler_keeps_its_colours_and_runs_nothing(self) -> None:
        reply = self.passes(f"{TABLE}\ndf.style.highlight_max('n', color='red')")
        self.assertIn("2024-02-29", reply["result"])
        self.assertIn("{background-color: red}", reply["html"])
        self.assertIn("&lt;script&gt;", reply["html"])
        self.assertNotIn("<script", reply["html"])

    def test_a_styler_reads_as_it_is_formatted(self) -> None:
        reply = self.passes(f"{TABLE}\ndf.style.format('{{:.0%}}', 'n', na_rep='-').hide(['os', 'day'], axis=1)")
        self.assertEqual([row.split() for row in reply["result"].splitlines()], [["n"], ["0", "150%"], ["1", "-"]])

    def test_a_large_table_is_shortened(self) -> None:
        self.passes(f"{TABLE}\nlarge = pd.DataFrame(np.zeros((5000, 50)))")
        self.assertIn("5000 rows", self.passes("large")["html"])
        self.assertLess(self.passes("large.iloc[:200].style")["html"].count("<tr>"), 70)
        self.assertIn("<table", self.passes("pd.DataFrame([['x' * 5000] * 20] * 60)")["html"])

    def test_every_column_of_an_ordinary_table_is_shown(self) -> None:
        reply = self.passes(f"{TABLE}\npd.DataFrame([range(40)]).add_prefix('column_')")
        for text in (reply["result"], reply["html"]):
            self.assertEqual(text.count("column_"), 40)

    def test_numpys_scalars_are_results(self) -> None:
        for value in ("np.int64(3)", "np.float32(3)", "np.bool_(1)"):
            self.assertIsNotNone(self.passes(f"import numpy as np\nx = {value}")["result"])
        self.gives("x = np.zeros(1)", None)


class Pictures(CellTest):
    def shown(self, code: str) -> int:
        """Counts the pictures and takes them away, as the host does."""
        self.assertEqual(self.passes(code)["warnings"], [])
        pictures = [path.read_bytes() for path in FIGURES.glob("*.png")]
        shutil.rmtree(FIGURES, ignore_errors=True)
        self.assertTrue(all(picture.startswith(b"\x89PNG") for picture in pictures))
        return len(pictures)

    def test_a_figure_is_shown_once_in_each_call_that_asks(self) -> None:
        self.assertEqual(self.shown("import matplotlib.pyplot as plt\nfig, ax = plt.subplots(figsize=(1, 1))"), 1)
        for code in ("fig", "fig", "ax", "plt.show(); fig"):
            self.assertEqual(self.shown(code), 1, code)
        self.assertEqual(self.shown("fig.savefig('a.png')"), 0)

    def test_a_picture_with_repr_png(self) -> None:
        self.assertEqual(self.shown("from PIL import Image\nimage = Image.new('RGB', (2, 2))\nimage"), 1)
        self.assertEqual(self.shown("display(*[image] * 9)"), 1)
        self.assertEqual(self.shown("display(*[Image.new('L', (2, 2), shade) for shade in range(9)])"), 8)
