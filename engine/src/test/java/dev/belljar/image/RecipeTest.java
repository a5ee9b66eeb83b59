package dev.belljar.image;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class RecipeTest {
    private static final String PROMISED_COMMANDS = """
            node python3 pip perl gcc g++ x86_64-w64-mingw32-gcc x86_64-w64-mingw32-g++ x86_64-w64-mingw32-windres
            ffmpeg ffprobe ffplay sox play rec mediainfo convert mogrify identify composite potrace mkbitmap optipng
            gifsicle gifdiff gifview cwebp dwebp gif2webp img2webp webpmux webpinfo diffimg exiftool qrencode tesseract
            dot neato sfdp fdp twopi circo gnuplot pdftotext pdfimages pdfinfo pdftohtml pdfhtml pdftoppm pdftocairo
            pdfunite pdfseparate pdfattach pdfdetach pdfsig pdffonts gs ps2pdf pdf2ps ps2epsi eps2eps dvipdf dvips qpdf
            pandoc soffice lowriter localc loimpress lodraw loweb wkhtmltopdf wkhtmltoimage jq sqlite3 xmlstarlet
            datamash mlr lp_solve bc openssl gpg gpgsm 7z unzip zip zipinfo zipsplit zipcloak unrar hunspell figlet
            toilet dos2unix unix2dos sed awk mawk tree fc-list fc-match git curl patch rg make cmake file tar tput""";
    private static final String PROMISED_PACKAGES = """
            pandas numpy matplotlib scipy sympy pillow openpyxl xlsxwriter xlrd python-docx python-pptx reportlab
            cairosvg seaborn qrcode python-barcode requests beautifulsoup4 lxml pyyaml Jinja2 tabulate csvkit agate-dbf
            agate-excel agate-sql dbfread pyfiglet pytesseract python-dateutil python-slugify Pygments faker wordcloud
            networkx SQLAlchemy Markdown babel fonttools pytest coverage ipython scikit-learn statsmodels pyarrow duckdb
            polars plotly opencv-python-headless pypdf pdfplumber tqdm sortedcontainers""";

    private final Recipe toolbox = Recipe.toolbox();

    @Test
    void theListHasAllThatIsPromised() {
        assertThat(toolbox.commands()).contains(PROMISED_COMMANDS.split("\\s+")).doesNotHaveDuplicates();
        assertThat(toolbox.pythonPackages()).contains(PROMISED_PACKAGES.split("\\s+"));
        assertThat(toolbox.listing().node()).containsOnlyKeys("amd64", "arm64");
    }

    @Test
    void theDigestFollowsWhatIsInstalledAndNotHowItIsChecked() {
        String list = "suite = 'bookworm'\ntools.a = {apt = ['%s'], check = '%s'}";
        assertThat(Recipe.parse(list.formatted("git", "true"), "").digest())
                .isEqualTo(Recipe.parse(list.formatted("git", "false"), "").digest())
                .isNotEqualTo(Recipe.parse(list.formatted("curl", "true"), "").digest())
                .isNotEqualTo(
                        Recipe.parse(list.formatted("git", "true"), "six==1").digest());
    }

    @Test
    void eachCommandIsRunByItsCheck() {
        for (var tool : toolbox.listing().tools().values()) {
            for (String command : tool.commands()) {
                assertThat(tool.check()).containsPattern("(?m)(^|[ '])" + Pattern.quote(command) + "([ ;]|$)");
            }
        }
    }

    @Test
    void eachPythonPackageIsLockedWithItsHashes() {
        var requirements = List.of(toolbox.lock().replace("\\\n", "").split("\n"));
        assertThat(requirements).allMatch(line -> line.matches("[a-z0-9-]+==\\S+( +--hash=sha256:\\p{XDigit}{64})++"));
        for (String name : toolbox.pythonPackages()) {
            assertThat(requirements).anyMatch(line -> line.startsWith(name.toLowerCase(Locale.ROOT) + "=="));
        }
    }
}
