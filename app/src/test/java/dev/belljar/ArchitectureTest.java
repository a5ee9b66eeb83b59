package dev.belljar;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.belljar");

    /** From the top. A package may use its own layer and those beneath it. */
    private static final List<List<String>> LAYERS = List.of(
            List.of(
                    "dev.belljar.cli..",
                    "dev.belljar.console..",
                    "dev.belljar.e2b..",
                    "dev.belljar.http..",
                    "dev.belljar.mcp..",
                    "dev.belljar.peer..",
                    "dev.belljar.sandboxfusion..",
                    "dev.belljar.tls.."),
            List.of("dev.belljar.operation..", "dev.belljar.diff..", "dev.belljar.embedded..", "dev.belljar.client.."),
            List.of("dev.belljar"),
            List.of("dev.belljar.tool.."),
            List.of(
                    "dev.belljar.session..",
                    "dev.belljar.lasting..",
                    "dev.belljar.approval..",
                    "dev.belljar.testgen..",
                    "dev.belljar.grading..",
                    "dev.belljar.upkeep.."),
            List.of("dev.belljar.run.."),
            List.of("dev.belljar.record..", "dev.belljar.runtime.."),
            List.of(
                    "dev.belljar.workspace..",
                    "dev.belljar.attest..",
                    "dev.belljar.egress..",
                    "dev.belljar.packages.."),
            List.of("dev.belljar.admission.."),
            List.of(
                    "dev.belljar.picture..",
                    "dev.belljar.sandbox..",
                    "dev.belljar.store..",
                    "dev.belljar.account..",
                    "dev.belljar.replica..",
                    "dev.belljar.image.."),
            List.of("dev.belljar.config..", "dev.belljar.core.."));

    @Test
    void everyPackageBelongsToALayer() {
        classes().should().resideInAnyPackage(layers(0, LAYERS.size())).check(SOURCE);
    }

    @Test
    void noLayerUsesOneAboveIt() {
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(layers(layer, layer + 1))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(layers(0, layer))
                    .check(SOURCE);
        }
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(SOURCE);
    }

    /** The client's public types are left out: each is named after the engine's type that it stands for. */
    @Test
    void noTwoClassesHaveOneName() {
        var names = SOURCE.stream()
                .filter(type -> type.isTopLevelClass() && !type.getPackageName().equals("dev.belljar.client"))
                .map(JavaClass::getSimpleName)
                .filter(name -> !name.equals("package-info"));
        assertThat(names).doesNotHaveDuplicates();
    }

    @Test
    void onlyTheWiringKnowsABackEnd() {
        for (String backend : List.of("dev.belljar.sandbox.linux..", "dev.belljar.sandbox.docker..")) {
            noClasses()
                    .that()
                    .resideOutsideOfPackages("dev.belljar", "dev.belljar.image..", backend)
                    .should()
                    .dependOnClassesThat()
                    .resideInAPackage(backend)
                    .check(SOURCE);
        }
    }

    /** It looks the name up, which on macOS can take five seconds. Only a replica on a wildcard needs the address. */
    @Test
    void noUsualStartAsksForThisMachinesAddress() {
        noClasses()
                .that()
                .doNotHaveSimpleName("PeerPort")
                .should()
                .callMethod(InetAddress.class, "getLocalHost")
                .check(SOURCE);
    }

    private static String[] layers(int from, int to) {
        return LAYERS.subList(from, to).stream().flatMap(List::stream).toArray(String[]::new);
    }
}
