package dev.belljar.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {}{}        | a second value follows the first
        {           | close marker for Object (start marker at line: 1, column: 1)
        [1}         | Array starting at line: 1, column: 1)
        [NaN]       | Non-standard token 'NaN'
        [+1]        | plus signs
        [1 /* x */] | comment?
        """)
    void aRefusalNamesTheCauseAndNoneOfTheParsersSettings(String json, String ending) {
        assertThatThrownBy(() -> Json.parse(json.getBytes(UTF_8), "The body"))
                .hasMessageStartingWith("The body is not valid JSON: ")
                .hasMessageEndingWith(ending);
    }
}
