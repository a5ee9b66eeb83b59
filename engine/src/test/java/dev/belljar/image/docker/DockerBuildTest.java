package dev.belljar.image.docker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belljar.core.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DockerBuildTest {
    @ParameterizedTest
    @CsvSource({"Docker Desktop,Linux,true", "Ubuntu 24.04 LTS,Mac OS X,true", "Ubuntu 24.04 LTS,Linux,false"})
    void onlyAnEngineOnThisKernelSharesItsLoopback(String engine, String system, boolean apart) {
        assertThat(DockerBuild.isInAVirtualMachine(Json.object().put("OperatingSystem", engine), system))
                .isEqualTo(apart);
    }
}
