package dev.belljar.workspace;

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
    void aStashDoesNotTakeTheUsersWorkOutOfTheFolder() throws Exception {
        shell.host("git init -q; echo 1 > a; git add a; " + GIT + "commit -qm first; echo mine > a; echo new > b");
        var stashed = shell.run(GIT + "stash -u");
        assertThat(shell.host("cat a b")).isEqualTo("mine\nnew");
        assertThat(String.join(" ", Shell.warnings(stashed)))
                .contains("git's stash", "run_redo", "\".git/objects\"")
                .doesNotContain("objects/");
        assertThat(Shell.paths(shell.run(GIT + "stash; git stash pop; echo 2 > b")))
                .containsExactly("b");
    }

    @Test
    void aVenvThatWasMadeOnTheHostWorksAndCanBeRemoved() throws Exception {
        shell.host("mkdir src; echo 'print(42)' > src/mine.py");
        String packages =
                shell.print("python3 -c 'import sys; print(\"lib/python%d.%d/site-packages\" % sys.version_info[:2])'");
        shell.host("here=$(pwd -P); mkdir -p env/bin env/" + packages + "; cd env; echo $here/src > " + packages
                + "/mine.pth;"
                + " echo home = /nowhere/bin > pyvenv.cfg; cd bin; ln -s /nowhere/bin/python3 .; ln -s python3 python;"
                + " printf '#!%s/python\\nimport mine\\n' $here/env/bin > tool; chmod +x tool;"
                + " echo PATH=$here/env/bin:'$PATH' > activate");
        String before = shell.host(HOST);
        String use = ". env/bin/activate; tool; python -c 'import sys; print(sys.prefix)'";
        assertThat(shell.run(use).get("output").asText()).isEqualTo("42\n/work/env\n");

        assertThat(Shell.warnings(shell.run("echo 'print(43)' >> env/bin/tool")))
                .isEmpty();
        assertThat(shell.print("env/bin/tool")).isEqualTo("42\n43");
        shell.undo();
        assertThat(Shell.warnings(shell.run("rm -r env"))).isEmpty();
        assertThat(shell.print("ls")).isEqualTo("src");
        shell.undo();
        assertThat(shell.print(use)).isEqualTo("42\n/work/env");
        assertThat(shell.host(HOST)).isEqualTo(before);
    }

    @Test
    void anUndoneInstallLeavesNoFolderAndSparesALaterOne() throws Exception {
        String install = "mkdir -p app/node_modules/a; touch app/node_modules/a/1";
        shell.run(install);
        shell.undo();
        assertThat(shell.host("ls")).isEmpty();

        var first = Map.of("run_id", shell.run(install).get("run_id").asText());
        shell.run("touch app/node_modules/b");
        shell.call("run_undo", first);
        assertThat(shell.print("ls app/node_modules")).isEqualTo("b");
        shell.call("run_redo", first);
        assertThat(shell.print("cd app/node_modules; echo a/* b*")).isEqualTo("a/1 b");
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
