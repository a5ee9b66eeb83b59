package dev.belljar.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExtrasTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "-e",
                "--index-url=x",
                "a b",
                "a\nb",
                "ab\n",
                "a;id",
                "$(id)",
                "../x",
                "a/b",
                "git+https://x/y"
            })
    void onlyAPackagesNameIsTaken(String text) {
        var one = List.of(text);
        assertThatThrownBy(() -> new Extras(one, List.of(), List.of())).hasMessageStartingWith("--apt cannot be");
        assertThatThrownBy(() -> new Extras(List.of(), one, List.of())).hasMessageStartingWith("--pip cannot be");
        assertThatThrownBy(() -> new Extras(List.of(), List.of(), one)).hasMessageStartingWith("--npm cannot be");
    }

    @Test
    void aptsFormForRemovingAPackageIsRefused() {
        assertThatThrownBy(() -> new Extras(List.of("perl-"), List.of(), List.of()))
                .hasMessageContaining("perl-");
    }

    @Test
    void aLaterVersionOfAPackageReplacesTheEarlier() {
        var first = new Extras(List.of("g++", "jq"), List.of("Scikit_Learn", "a[b,c]>=1,<2"), List.of("@a/b@1", "c"));
        var more = new Extras(List.of("jq=1.6-2.1+deb12u1"), List.of("scikit-learn==1.5.*"), List.of("@a/b@^2.1"));
        assertThat(first.plus(more).flags())
                .containsExactly(
                        "--apt g++",
                        "--apt jq=1.6-2.1+deb12u1",
                        "--pip scikit-learn==1.5.*",
                        "--pip a[b,c]>=1,<2",
                        "--npm @a/b@^2.1",
                        "--npm c");
    }

    @Test
    void theNumberOfPackagesIsBounded() {
        var many = IntStream.range(0, 201).mapToObj(number -> "p" + number).toList();
        assertThatThrownBy(() -> new Extras(List.of(), many, List.of())).hasMessageContaining("at most 200");
    }
}
