package dev.belljar.tool.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.sandbox.Language;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** In the tables, R is a carriage return and N a line feed. */
class SourceTextTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '@', textBlock = """
            PYTHON | ```pythonNa = 1N```                | a = 1N
            NODE   | @N N```NaNN``` N@                  | aNN
            PYTHON | ~~~pyNaN~~~                        | aN
            PYTHON | ```pyNa```                         | a
            PYTHON | @  ```pyN  if a:N    bN  ```@      | if a:N  bN
            BASH   | \uFEFF```bashRNaRNbRN```RN         | aNbN
            PYTHON | ````pyNs = '''N```N'''N````      | s = '''N```N'''N
            BASH   | ```shNcat <<EN```NEN```            | cat <<EN```NEN
            PYTHON | aN```pyNbN```                      | aN```pyNbN```
            PYTHON | ```pyNaN```Nb                      | ```pyNaN```Nb
            PYTHON | ```pyNa                            | ```pyNa
            BASH   | echo `date`                        | echo `date`
            BASH   | tr -d 'R' # it's fine              | tr -d 'R' # it's fine
            BASH   | printf "\\"R"                      | printf "\\"R"
            BASH   | echo aR                            | echo aN
            PYTHON | aRb                                | aRb
            """)
    void onlyAWrappingIsRemoved(Language language, String sent, String run) {
        assertThat(SourceText.tidy("code", language, lines(sent))).isEqualTo(lines(run));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '@', textBlock = """
            echo aRecho bR                   | carriage returns
            @#!/bin/bashRecho aRN@           | carriage returns
            @# don'tRecho 'a'@               | carriage returns
            ```shRecho aRecho bR```          | carriage returns
            ```shNaN```Nthen:N```shNbN```    | more than one Markdown fence
            """)
    void whatBashWouldMisreadIsRefusedByName(String sent, String problem) {
        assertThatThrownBy(() -> SourceText.tidy("command", Language.BASH, lines(sent)))
                .hasMessageContainingAll("argument command", problem);
    }

    private static String lines(String text) {
        return text.replace('R', '\r').replace('N', '\n');
    }
}
