package dev.belljar.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.testing.Cli;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("toolbox")
class GenerateTestsCommandTest {
    private static final String RATES = """
        from .limits import HEAVY

        def price(weight: int) -> int:
            return 4 if weight < HEAVY else 9

        def double(number: int) -> int:
            return 2 * number
        """;

    private Cli cli;

    @BeforeEach
    void open() throws IOException {
        cli = new Cli().with("BELLJAR_IMAGE", Objects.requireNonNull(System.getenv("TEST_TOOLBOX")));
        put("checkout/pyproject.toml", "");
        put("checkout/shop/__init__.py", "");
        put("checkout/shop/limits.py", "HEAVY = 20\n");
        put("checkout/shop/rates.py", RATES);
    }

    @AfterEach
    void close() throws IOException {
        cli.close();
    }

    @Test
    void aFileOfACheckoutNeedsNoSetUp() throws Exception {
        var result = cli.run("generate-tests", "checkout/shop/rates.py", "--function", "price", "--num-tests", "2");

        assertThat(result.exitCode()).as(result.stderr()).isZero();
        assertThat(result.stdout()).contains("shop.rates", "def test_price").doesNotContain("double", "belljar: ");
        assertThat(result.stderr()).contains("2 tests, with 100% branch coverage", "checkout.");
        try (var files = Files.walk(cli.scratch().resolve("checkout"))) {
            assertThat(files.filter(Files::isRegularFile)).hasSize(4);
        }
    }

    @Test
    void theOutputReplacesAFileOnlyByForceAndNeverTheSource() throws Exception {
        var mine = put("test_rates.py", "mine");
        String source = "checkout/shop/rates.py";

        var refused = cli.run("generate-tests", source, "-o", "test_rates.py");
        assertThat(refused.exitCode()).isEqualTo(125);
        assertThat(refused.stderr()).contains("--force");
        assertThat(mine).hasContent("mine");

        assertThat(cli.run("generate-tests", source, "-o", source, "--force").exitCode())
                .isEqualTo(125);
        assertThat(cli.scratch().resolve(source)).hasContent(RATES);

        var forced = cli.run("generate-tests", source, "-f", "double", "-o", "test_rates.py", "--force");
        assertThat(forced.stdout()).isEmpty();
        assertThat(mine).content().contains("def test_double");
    }

    @Test
    void theRootIsTheNearestCheckoutOrCurrentFolderAboveThePackage() throws IOException {
        var home = cli.scratch();
        var checkout = home.resolve("checkout");
        var nested = put("checkout/src/lib/tool.py", "");
        var crowded = List.of(home);

        assertThat(SourceTree.around(checkout.resolve("shop/rates.py"), checkout.resolve("shop"), crowded))
                .isEqualTo(new SourceTree(checkout, Optional.empty()));
        assertThat(SourceTree.around(nested, home, crowded).root()).isEqualTo(checkout);
        assertThat(SourceTree.around(nested, checkout.resolve("src"), crowded).root())
                .isEqualTo(checkout.resolve("src"));
    }

    @Test
    void theHomeFolderIsNeverCopiedWhole() throws IOException {
        var home = cli.scratch();
        var crowded = List.of(home);
        put(".git/HEAD", "");

        assertThat(SourceTree.around(put("lone.py", ""), home, crowded))
                .isEqualTo(new SourceTree(home, Optional.of("*.py")));
        assertThat(SourceTree.around(put("package/__init__.py", ""), home, crowded))
                .isEqualTo(new SourceTree(home, Optional.of("package")));
        assertThat(SourceTree.around(put("notes/lone.py", ""), home, crowded))
                .isEqualTo(new SourceTree(home.resolve("notes"), Optional.empty()));
    }

    private Path put(String path, String content) throws IOException {
        var file = cli.scratch().resolve(path);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, content);
    }
}
