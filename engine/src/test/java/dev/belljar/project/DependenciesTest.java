package dev.belljar.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What runs see of a real folder and can never change there: its repository, its dependencies, and links that lead out. */
class DependenciesTest {
    private static final String GIT = "git -c user.name=n -c user.email=n@example.com ";
    private static final String HOST =
            "find . -printf '%p %y %s %l %T@\\n' -type f -exec cksum {} + | grep -v '^. d' | sort";

    @TempDir
    Path data;

    @TempDir
    Path folder;

    private Shell shell;

    @BeforeEach
    void open() {
        shell = new Shell(data, folder);
    }

    @AfterEach
    void close() {
        shell.close();
    }

    @Test
    void gitCanBeReadButGivesNoCredentialOrHookAndIsNeverWritten() throws Exception {
        shell.host(
                "git init -q; echo 1 > a; git add a; " + GIT + "commit -qm first; echo 2 >> a;"
                        + " git remote add origin https://u:s3cret@example.com/r; git config http.extraHeader 'Bearer s3cret';"
                        + " git config core.fsmonitor s3cret; echo s3cret | tee .git/{FETCH_HEAD,hooks/pre-commit,credentials}");
        String before = shell.host(HOST);
        var read = shell.run("git status --short; git diff --stat | wc -l; git log --format=%s; grep -rl s3cret .git");
        assertThat(read.get("output").asText()).isEqualTo(" M a\n2\nfirst\n");
        assertThat(Shell.warnings(read)).isEmpty();

        var written = shell.run(GIT + "commit -qam second; echo x >> .git/config; rm .git/HEAD");
        assertThat(Shell.warnings(written)).isNotEmpty().hasSizeLessThan(3).allMatch(each -> each.contains(".git"));
        assertThat(shell.host(HOST)).isEqualTo(before);
        assertThat(shell.print("git log --format=%s")).isEqualTo("first");
    }

    @ParameterizedTest
    @ValueSource(strings = {"node_modules", "api/.venv", "env"})
    void whatRunsInstallLastsForThemAlone(String name) throws Exception {
        shell.host("mkdir -p " + name + "/bin; cd " + name
                + "; echo own > pyvenv.cfg; echo 1 | tee a > b; ln -s ../a bin/a");
        String before = shell.host(HOST);
        String look = "cd " + name + "; grep -rs . . bin/a | sort; readlink bin/sh";
        String seen = shell.print(look);
        var install = shell.run("cd " + name + "; echo 2 > a; rm b; mkdir new; echo 3 > new/c; ln -s /bin/sh bin/sh");
        assertThat(Shell.warnings(install)).isEmpty();
        assertThat(shell.host(HOST)).isEqualTo(before);
        assertThat(shell.print(look)).isEqualTo("./a:2\n./new/c:3\n./pyvenv.cfg:own\nbin/a:2\n/bin/sh");

        shell.call("run_undo", Map.of("run_id", install.get("run_id").asText()));
        assertThat(shell.print(look)).isEqualTo(seen);
        assertThat(shell.host(HOST)).isEqualTo(before);
    }

    @Test
    void noLinkThatCouldLeadOutIsEverMadeOnTheHost() throws Exception {
        shell.host("mkdir d; echo key > .env; ln -s /etc theirs");
        shell.run("ln -s /etc/passwd abs; ln -s .. up; ln -s . here; ln -s here/.. sly; ln -s ../d d/fine;"
                + " ln -s theirs/passwd via; ln -s .env secret; ln -s .git/hooks hooks");
        String links = "echo $(find . -type l | sort)";
        assertThat(shell.host(links)).isEqualTo("./d/fine ./here ./theirs");
        shell.run("mv d/fine .; rm via");
        assertThat(shell.host(links)).isEqualTo("./here ./theirs");
        assertThat(shell.print(links)).isEqualTo("./abs ./fine ./here ./hooks ./secret ./sly ./theirs ./up");
        shell.call("file_version_restore", Map.of("path", "via", "version", 1));
        assertThat(shell.host(links)).isEqualTo("./here ./theirs");
    }
}
