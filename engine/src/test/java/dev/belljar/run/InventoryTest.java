package dev.belljar.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InventoryTest {
    @ParameterizedTest
    @ValueSource(strings = {"", "sha256:0"})
    void anImageFromAnotherRecipeIsReportedWithTheCommandsThatRebuildIt(String recipe) {
        var inventory = new Inventory(Map.of(), List.of(), List.of(), List.of(), recipe);
        assertThat(inventory.outdated("toolbox").orElseThrow().remedy())
                .startsWith("Run `belljar image build toolbox`, then");
        assertThat(inventory.outdated("mine").orElseThrow().remedy())
                .contains("`belljar image build toolbox` and `belljar image build mine`");
    }
}
