package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.runtime.Figures.Figure;
import dev.belljar.sandbox.Language;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What plt.show() keeps in a project's sandbox. */
@Tag("toolbox")
class FiguresTest {
    private static final String PLOT =
            "import matplotlib.pyplot as plt\nfig, ax = plt.subplots(); line, = ax.plot([1, 2])\n";

    @AutoClose
    private static final Workbench BENCH = new Workbench(Workbench.toolbox());

    /** Each figure is written as the list of the files that hold the same picture. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        plt.savefig('a.png')                                                             | ""
        plt.show(); plt.show()                                                           | []
        plt.savefig('a.png', dpi=50, bbox_inches='tight'); plt.show()                    | [a.png]
        fig.savefig('a', transparent=True); fig.savefig(fname='/work/./b.pdf'); plt.show() | [a.png, b.pdf]
        import pathlib; plt.savefig(pathlib.Path('é.jpg')); plt.show()                   | [é.jpg]
        fig.savefig(open('a.png', 'wb')); fig.savefig('/tmp/b.png'); plt.show()          | [a.png]
        fig.set_layout_engine('constrained'); plt.savefig('a.png'); plt.show()           | [a.png]
        plt.savefig('a.png'); plt.title('new'); plt.show()                               | []
        plt.savefig('a.png'); plt.plot([2, 1]); plt.show()                               | []
        plt.savefig('a.png'); plt.legend(['new']); plt.show()                            | []
        fig.savefig('a.png'); line.set_ydata([2, 1]); fig.canvas.draw(); plt.show()      | []
        plt.savefig('a.png'); ax.grid(); plt.savefig('b.png'); plt.show()                | [b.png]
        plt.savefig('a.png'); plt.show(); plt.plot([3]); plt.savefig('a.png'); plt.show() | [] [a.png]
        plt.show(); fig.savefig('a.png')                                                 | [a.png]
        plt.show(); plt.savefig('a.png'); plt.show()                                     | [a.png]
        fig.show(); fig.show(); plt.show()                                               | []
        plt.pause(0.001); line.set_ydata([2, 1]); plt.show()                             | [] []
        plt.subplots(); plt.savefig('b.png'); plt.figure(1); plt.show()                    | [] [b.png]
        import matplotlib; matplotlib.use('svg'); plt.plot([1]); plt.close(fig); plt.subplots(); plt.show() | []
        plt.figure(); plt.show()                                                         | []
        import PIL.Image as i; a = i.new('1', (9, 9)); a.show(); a.save('a.gif'); a.show() | [a.gif]
        """)
    void aPictureIsKeptOnceWithTheFilesThatHoldIt(String code, String expected) {
        assertThat(kept(BENCH.python(PLOT + code))).isEqualTo(expected);
    }

    @Test
    void showClosesItsFiguresAndEightAreKeptInOrder() throws IOException {
        var ran = BENCH.python("""
            import matplotlib.pyplot as plt
            for n in range(1, 11):
                plt.figure(figsize=(n, 1)).add_axes((0, 0, 1, 1)).axis('off')
                plt.show()
            print(plt.get_fignums())
            """);
        assertThat(ran.printed()).isEqualTo("[]\n");
        assertThat(ran.figures().more()).isTrue();
        assertThat(ran.figures().shown()).hasSize(8);
        for (int n = 1; n <= 8; n++) {
            assertThat(width(ran.figures().shown().get(n - 1))).isBetween(100 * n, 100 * n + 30);
        }
        assertThat(ran.entries()).isEmpty();
    }

    @Test
    void aHugeFigureIsDrawnSmaller() throws IOException {
        var ran = BENCH.python(PLOT + "fig.set_size_inches(300, 10); plt.show()");
        assertThat(width(ran.figures().shown().getFirst())).isBetween(1500, 2400);
    }

    @Test
    void itWorksWithNothingPreloadedAndInAChildPython() {
        String code = "import matplotlib; matplotlib.use('Agg')\n" + PLOT + "plt.savefig('a.png'); plt.show()";
        assertThat(kept(BENCH.plainPython(code))).isEqualTo("[a.png]");
        var files = Map.of("a.py", code, "b.py", PLOT + "plt.show()");
        var ran = BENCH.run(Language.BASH, "python3 a.py; python3 b.py", files);
        assertThat(kept(ran)).isEqualTo("[a.png] []");
        assertThat(ran.entries()).containsExactly("a.png", "a.py", "b.py");
    }

    @Test
    void errorsAndWarningsOfSavingPointAtTheUsersLine() {
        var ran = BENCH.python(PLOT + "plt.title('\\U000F0000'); plt.savefig('missing/a.png')");
        assertThat(ran.stderr())
                .containsPattern("(?m)^/tmp/.main.py:3: UserWarning: Glyph")
                .contains("FileNotFoundError")
                .doesNotContain("belljar_figures", "contextlib");
    }

    private static String kept(Workbench.Ran ran) {
        assertThat(ran.printed()).isEmpty();
        assertThat(ran.figures().more()).isFalse();
        return ran.figures().shown().stream()
                .map(Figure::savedAs)
                .map(List::toString)
                .collect(Collectors.joining(" "));
    }

    private static int width(Figure figure) throws IOException {
        return ImageIO.read(new ByteArrayInputStream(figure.png())).getWidth();
    }
}
