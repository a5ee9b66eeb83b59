package dev.belljar.tool.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belljar.core.BelljarException;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Caller;
import dev.belljar.core.ErrorCode;
import dev.belljar.core.Json;
import dev.belljar.sandbox.Language;
import dev.belljar.sandbox.Limits;
import dev.belljar.sandbox.Program;
import dev.belljar.tool.code.CodeParameters;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArgumentsTest {
    private static final ByteSize SMALL = new ByteSize(20);

    private final CodeParameters parameters = CodeParameters.oneShot(new CallLimits(
            SMALL,
            SMALL,
            SMALL,
            Duration.ofSeconds(30),
            Duration.ofSeconds(600),
            new Limits(SMALL, 1, 1, List.of()),
            null,
            List.of()));

    @ParameterizedTest
    @CsvSource({"PY,PYTHON", "python3,PYTHON", "JavaScript,NODE", "js,NODE", "nodejs,NODE", "sh,BASH", "Shell,BASH"})
    void everyNameOfALanguageWorks(String name, Language language) {
        assertThat(parameters.language(check("{'language': '" + name + "', 'code': ''}")))
                .isEqualTo(language);
    }

    @Test
    void argumentsAreReadAsModelsSendThem() {
        var program = program(
                "{'language': 'sh', 'code': '\uFEFFa\\r\\nb', 'timeout': ' 1.5', 'timeout_seconds': null, 'stdin': 5}");
        assertThat(program.code()).isEqualTo("a\nb");
        assertThat(program.timeout()).isEqualTo(Duration.ofMillis(1500));
        assertThat(program.stdin()).isEqualTo("5");
        assertThat(program("{'language': 'py', 'code': 'a\\r\\n', 'stdin': null}"))
                .extracting(Program::code, Program::stdin, Program::timeout)
                .containsExactly("a\r\n", "", Duration.ofSeconds(30));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                {'code': ''}                                                     | INVALID_ARGUMENT | language is required
                {'language': 'py', 'code': null}                                 | INVALID_ARGUMENT | code is required
                {'language': 'cobol', 'code': ''}                                | INVALID_ARGUMENT | language must be one of
                {'language': 'py', 'code': ['a']}                                | INVALID_ARGUMENT | code must be a string
                {'language': 'py', 'code': '\\ud800'}                            | INVALID_ARGUMENT | code is not valid Unicode
                {'language': 'py', 'code': '', 'colour': 'red'}                  | INVALID_ARGUMENT | colour
                {'language': 'py', 'code': '', 'timeout': 0.999}                 | INVALID_ARGUMENT | timeout must be
                {'language': 'py', 'code': '', 'timeout_seconds': 600.001}       | INVALID_ARGUMENT | from 1 to 600
                {'language': 'py', 'code': '', 'timeout': 'NaN'}                 | INVALID_ARGUMENT | timeout must be
                {'language': 'py', 'code': '', 'timeout': '1e999999999'}         | INVALID_ARGUMENT | timeout must be
                {'language': 'py', 'code': '', 'timeout': true}                  | INVALID_ARGUMENT | timeout must be
                {'language': 'py', 'code': '', 'timeout': 2, 'timeout_seconds': 3} | INVALID_ARGUMENT | disagree
                {'language': 'py', 'code': '語語語語語語語'}                     | TOO_LARGE        | code is 21 bytes
                {'language': 'py', 'code': '', 'stdin': '語語語語語語語'}        | TOO_LARGE        | stdin is 21 bytes
                {'language': 'py', 'code': 'a', 'code': 'b'}                     | INVALID_ARGUMENT | Duplicate
                {'language': 'py', 'code': '', 'stdin': 1.10}                    | INVALID_ARGUMENT | stdin must be a string
                ['py']                                                           | INVALID_ARGUMENT | JSON object
                """)
    void aBadArgumentIsRefusedByName(String json, ErrorCode code, String named) {
        assertThatThrownBy(() -> check(json))
                .hasMessageContaining(named)
                .isInstanceOfSatisfying(
                        BelljarException.class, e -> assertThat(e.code()).isEqualTo(code));
    }

    private Program program(String json) {
        return parameters.program(check(json), ToolCall.by(Caller.LOCAL));
    }

    private Arguments check(String json) {
        return Arguments.check(
                parameters.all(), Json.parse(json.replace('\'', '"').getBytes(UTF_8), "The test's JSON"));
    }
}
