package dev.belljar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Json;
import dev.belljar.run.Inventory;
import dev.belljar.runtime.Runtimes;
import dev.belljar.testing.Jar;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The descriptions, and the warnings for what is missing, on a bare image and on the toolbox. */
@Tag("toolbox")
class HelpForTheModelTest {
    @AutoClose
    private static final Jar BARE = new Jar(Jar.Kind.ROOT_FOLDER.settings());

    @AutoClose
    private static final Jar TOOLBOX = new Jar(Workbench.toolbox());

    @Test
    void aDescriptionListsWhatTheImageHas() {
        assertThat(description(BARE))
                .contains("Not installed: numpy, pandas, matplotlib.")
                .doesNotContain("ffmpeg");
        assertThat(description(TOOLBOX))
                .contains("Python packages: numpy, pandas, matplotlib", "python-docx", "wordcloud", "ffmpeg", "soffice")
                .doesNotContain("Not installed", "kiwisolver")
                .hasSizeLessThan(2048);
        assertThat(TOOLBOX.engine().tools().specs())
                .allSatisfy(tool -> assertThat(tool.description()).hasSizeLessThan(2048));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        python | import pandas                                      | toolbox
        python | from PIL import Image                              | toolbox
        python | import sklearn.svm                                 | toolbox
        python | import skimage.io                                  | mine --pip scikit-image
        python | import subprocess; subprocess.run(['ffmpeg'])      | toolbox
        python | import os; os.system('xmllint x')                  | mine --apt libxml2-utils
        bash   | python3 -m xarray                                  | mine --pip xarray
        bash   | "python3 -c 'import xarray' 2>&1 | tail -3"        | mine --pip xarray
        bash   | "cowsay 2>&1 | tail -3"                            | mine --apt cowsay
        bash   | curl localhost                                     | toolbox
        bash   | pdftotext a.pdf; echo done                         | toolbox
        bash   | timeout 5 cowsay                                   | mine --apt cowsay
        bash   | env cowsay                                         | mine --apt cowsay
        bash   | sudo apt-get install cowsay                        | mine --apt PACKAGE
        node   | require('lodash/fp')                               | mine --npm lodash
        node   | import x from '@scope/name'                        | mine --npm @scope/name
        node   | require('child_process').execFileSync('cowsay')    | mine --apt cowsay
        """)
    void aWarningNamesTheCommandThatAddsWhatIsMissing(String language, String code, String build) {
        assertThat(BARE.run(language, code).warnings())
                .singleElement()
                .asString()
                .contains("no network", "`belljar image build " + build + "`");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        python | import pandas; pandas.read_excel('/dev/null', engine='odf') | mine --pip odfpy
        bash   | pip install --no-index 'xarray>=1'                          | mine --pip xarray
        bash   | npm install --offline --no-update-notifier left-pad         | mine --npm left-pad
        """)
    void soDoesOneForAnOptionalDependencyOrAFailedInstall(String language, String code, String build) {
        var result = TOOLBOX.run(language, code);
        assertThat(result.warnings())
                .as(result.stderr())
                .singleElement()
                .asString()
                .contains("no network", "`belljar image build " + build + "`");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        python | open('data')
        python | from . import helper
        python | import json.nothing
        python | import urllib2
        python | import subprocess; subprocess.run(['./own'])
        node   | require('./helper.js')
        node   | import './helper.js'
        bash   | ./own.sh
        bash   | `echo hi`
        bash   | echo '/usr/bin/xdg-open: 882: less: not found' >&2; false
        python | import utils
        python | __import__('x`id`')
        node   | require('--pip')
        node   | require('a; rm x')
        bash   | '$(id)'
        bash   | 'run this'
        """)
    void aMissingFileOrAnOddNameGetsNoWarning(String language, String code) {
        var result = BARE.run(language, code);
        assertThat(result.exitCode()).isNotZero();
        assertThat(result.warnings()).isEmpty();
    }

    @Test
    void anErrorInALogThatIsPrintedGetsNoWarning() {
        var log = Map.of("language", "bash", "code", "cat", "stdin", "ModuleNotFoundError: No module named 'pandas'\n");
        assertThat(TOOLBOX.run(log).warnings()).isEmpty();
    }

    @Test
    void adviceNamesWhatIsAlreadyThereAndNoPackageThatCannotWork() {
        assertThat(TOOLBOX.run("python", "import PyPDF2").warnings().toString()).contains("Try pypdf instead");
        assertThat(TOOLBOX.run("python", "import docx2pdf").warnings().toString())
                .contains("soffice")
                .doesNotContain("--pip");
    }

    @Test
    void theUsersAdditionsComeFirstAndEachListIsBounded() throws Exception {
        String setUp = """
            mkdir -p site/{a{1..99},Zed_Extra}-1.0.dist-info node/{left-pad,@scope/name,'odd name'}
            touch node/{left-pad,@scope/name,'odd name'}/package.json
            echo '{"pip": ["zed.extra==1.0"], "apt": ["gzip"]}' >image.json
            PYTHONPATH=site NODE_PATH=node python3 -
            """;
        String program = Runtimes.source("inventory.py").replace("/usr/share/belljar/", "/tmp/");
        var result = BARE.run(Map.of("language", "bash", "code", setUp, "stdin", program));
        var inventory = Json.MAPPER.readValue(result.stdout(), Inventory.class);
        assertThat(inventory.pythonPackages()).startsWith("zed-extra", "a1").hasSize(60);
        assertThat(inventory.nodePackages()).containsExactly("@scope/name", "left-pad");
        assertThat(inventory.commands()).contains("gzip", "zcat");
        assertThat(inventory.recipe())
                .as("that of an image from before recipes had a digest")
                .isEmpty();
    }

    @Test
    void theToolboxIsKnownToBeCurrentAndAnotherImageToBeNoToolbox() {
        assertThat(List.of(TOOLBOX, BARE))
                .allSatisfy(jar -> assertThat(jar.engine().examine().toString())
                        .contains("Usable")
                        .doesNotContain("older recipe"));
    }

    @Test
    void warningsAreFewHoweverMuchIsMissing() {
        assertThat(BARE.run("bash", "printf \"ModuleNotFoundError: No module named 'm%s'\\n\" {1..500} >&2")
                        .warnings())
                .hasSize(5);
    }

    private static String description(Jar jar) {
        return jar.engine().tools().specs().getFirst().description();
    }
}
