package dev.belljar.deploy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.belljar.config.OperationOptions;
import dev.belljar.config.Options;
import dev.belljar.config.Settings;
import dev.belljar.config.TestgenOptions;
import dev.belljar.config.TlsOptions;
import dev.belljar.core.ByteSize;
import dev.belljar.core.Json;
import dev.belljar.testing.Cli;
import dev.belljar.testing.Commands;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The Helm chart on a real kube-apiserver. scripts/test-pod runs its pods. */
@Tag("cluster")
class ChartTest {
    private static final String POD = "/spec/template/spec";
    private static final String SERVER = POD + "/containers/0";
    private static final String EVERYTHING = """
            image: {digest: "sha256:%s", pullSecrets: [pull]}
            blobs: {endpoint: "http://s3.storage:8333", region: eu-1, existingSecret: storage}
            keys: {existingSecret: own-keys}
            settings:
              confirm: off
              pool: 0
              cores: 0.5
              quota-records: 50000000
              allowed-hosts: [proxy.test]
              testgen-model: "a \\"<b>\\" $(POD_IP) \\\\ é\\nport = 1"
            resources: {limits: {memory: 2.5Gi}}
            shutdown: {delaySeconds: 0, drainSeconds: 40}
            privileges:
              mode: userNamespace
              seccompProfile: {type: Localhost, localhostProfile: belljar.json}
              seLinuxOptions: {type: container_engine_t}
            runtimeClassName: writable-cgroup
            autoscaling: {enabled: true, maxReplicas: 7}
            disruptionBudget: {maxUnavailable: 20%%}
            service: {type: NodePort, port: 80, tlsSecret: inner, annotations: {a: b}}
            ingress: {enabled: true, className: edge, hosts: [sandbox.test], tlsSecret: tls, annotations: {a: b}}
            networkPolicy:
              clients: [{namespaceSelector: {matchLabels: {team: edge}}}]
              storage: [{ipBlock: {cidr: 10.1.0.0/16}}]
              extraEgress: [{ports: [{port: 11434}]}]
            serviceAccount: {name: "123", annotations: {a: b}}
            topologySpreadConstraints: [{topologyKey: rack, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]
            nodeSelector: {pool: sandboxes}
            tolerations: [{key: sandboxes, operator: Exists}]
            priorityClassName: high
            podAnnotations: {a: b}
            podLabels: {a: b}
            extraEnv: [{name: BELLJAR_TESTGEN_MODEL_KEY, valueFrom: {secretKeyRef: {name: model, key: key}}}]
            extraVolumes: [{name: authority, configMap: {name: authority}}]
            extraVolumeMounts: [{name: authority, mountPath: /etc/authority}]
            """.formatted("0".repeat(64));

    private static Cluster cluster;
    private static JsonNode usual;
    private static JsonNode full;

    @BeforeAll
    static void install() throws Exception {
        cluster = new Cluster();
        assertThat(cluster.install("belljar").passed()).contains("keys create").doesNotContainIgnoringCase("warning");
        assertThat(cluster.install("full", "--values", cluster.file(EVERYTHING)).passed())
                .contains("https://sandbox.test")
                .doesNotContainIgnoringCase("warning");
        usual = cluster.get("deployment/belljar");
        full = cluster.get("deployment/full-belljar");
    }

    @AfterAll
    static void stop() throws IOException {
        cluster.close();
    }

    @Test
    void theUsualPodAsksForTheDocumentedPrivilegesAndNoMore() throws IOException {
        assertIs(usual.at(SERVER + "/securityContext"), """
                {"runAsUser": 0, "runAsNonRoot": false, "capabilities": {"add": ["SYS_ADMIN", "SETUID"], "drop": ["ALL"]},
                 "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true,
                 "seccompProfile": {"type": "Unconfined"}, "appArmorProfile": {"type": "Unconfined"}}""");
        assertIs(usual.at(POD + "/automountServiceAccountToken"), "false");
        assertThat(usual.toString()).doesNotContain("hostPath", "hostPID", "hostNetwork", "hostIPC");
    }

    @Test
    void aPodInAUserNamespaceHasNeitherRootNorACapability() throws IOException {
        assertIs(full.at(SERVER + "/securityContext"), """
                {"procMount": "Unmasked", "capabilities": {"drop": ["ALL"]},
                 "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true,
                 "seccompProfile": {"type": "Localhost", "localhostProfile": "belljar.json"},
                 "appArmorProfile": {"type": "Unconfined"}}""");
        assertIs(full.at(POD + "/hostUsers"), "false");
        assertIs(full.at(POD + "/securityContext/runAsNonRoot"), "true");
        assertThat(full.at(POD + "/runtimeClassName").asText()).isEqualTo("writable-cgroup");
    }

    @Test
    void belljarAcceptsTheUsualSettings() throws IOException {
        var settings = settings(usual, "10.0.0.7");
        assertThat(settings.get(Options.TOTAL_MEMORY)).isEqualTo(ByteSize.mebibytes(7 * 1024));
        assertThat(settings.get(Options.ALLOWED_HOSTS)).contains("belljar", "belljar.default.svc.cluster.local");
        assertThat(settings.find(Options.ALLOW_WEAK_LIMITS)).contains(false);
        // Kubernetes would add BELLJAR_PORT=tcp://... for this Service.
        assertIs(usual.at(POD + "/enableServiceLinks"), "false");
    }

    @Test
    void theUsualImageHasTheProjectsVersion() throws IOException {
        String version = Files.readString(Cli.ROOT.resolve("pom.xml")).split("</?version>", 3)[1];
        assertThat(usual.at(SERVER + "/image").asText()).isEqualTo("registry.test:5000/belljar:" + version);
    }

    @Test
    void settingsArriveAsTheyWereWritten() throws IOException {
        var settings = settings(full, "fd00::7");
        assertThat(settings.get(Options.POOL)).isZero();
        assertThat(settings.get(Options.CORES)).isEqualTo(0.5);
        assertThat(settings.get(Options.QUOTA_RECORDS).longValue()).isEqualTo(50_000_000);
        assertThat(settings.get(Options.CONFIRM)).hasToString("OFF");
        assertThat(settings.get(Options.TOTAL_MEMORY)).isEqualTo(ByteSize.mebibytes(1536));
        assertThat(settings.get(Options.ALLOWED_HOSTS)).contains("full-belljar", "sandbox.test", "proxy.test");
        assertThat(settings.get(TestgenOptions.MODEL)).isEqualTo("a \"<b>\" $(POD_IP) \\ é\nport = 1");
    }

    @Test
    void aRolloutGivesTheLongestCallTimeToFinish() throws Exception {
        var settings = settings(usual, "10.0.0.7");
        var drain = settings.get(OperationOptions.DRAIN_TIMEOUT);
        var delay = seconds(usual.at(SERVER + "/lifecycle/preStop/sleep/seconds"));
        assertThat(delay).isPositive();
        assertThat(drain).isGreaterThan(settings.get(Options.MAX_TIMEOUT));
        assertThat(seconds(usual.at(POD + "/terminationGracePeriodSeconds")))
                .isGreaterThanOrEqualTo(delay.plus(drain).plusSeconds(5));
        assertIs(usual.at("/spec/strategy/rollingUpdate/maxUnavailable"), "0");
        assertIs(
                cluster.get("poddisruptionbudget/belljar").at("/spec/selector"),
                usual.at("/spec/selector").toString());
    }

    @Test
    void onlyReplicasReachThePeerPort() throws Exception {
        var policy = cluster.get("networkpolicy/full-belljar").get("spec");
        String replicas = "[{\"podSelector\": " + full.at("/spec/selector") + "}]";
        assertIs(policy.get("policyTypes"), "[\"Ingress\", \"Egress\"]");
        assertIs(policy.get("ingress"), """
                [{"ports": [{"protocol": "TCP", "port": 8750}],
                  "from": [{"namespaceSelector": {"matchLabels": {"team": "edge"}}}]},
                 {"ports": [{"protocol": "TCP", "port": 8751}], "from": %s}]""".formatted(replicas));
        assertIs(policy.at("/egress/0/to"), replicas);
        assertThat(policy.get("egress").findValuesAsText("port"))
                .containsExactly("8751", "53", "53", "5432", "443", "8333", "11434");
        assertThat(cluster.get("service/full-belljar").findValuesAsText("targetPort"))
                .containsExactly("http");
    }

    @Test
    void thePolicyOpensThePortsOfPackagesAndEgress() throws Exception {
        cluster.install("out", "--values=" + cluster.file("""
                settings:
                  packages: pypi,npm
                  pypi-index: http://index.test:3141/simple
                  egress: ["*.example.com", "db.test:5433"]
                """)).passed();
        assertThat(cluster.get("networkpolicy/out-belljar").at("/spec/egress/4").findValuesAsText("port"))
                .containsExactlyInAnyOrder("443", "3141", "80", "5433");
        assertThat(cluster.get("networkpolicy/belljar").at("/spec/egress")).hasSize(4);
    }

    @Test
    void port80IsOpenOnlyToThePodIdentityAgentAndOnlyWithoutKeysForS3() throws Exception {
        assertIs(cluster.get("networkpolicy/belljar").at("/spec/egress/3"), """
                {"ports": [{"protocol": "TCP", "port": 80}],
                 "to": [{"ipBlock": {"cidr": "169.254.170.23/32"}}, {"ipBlock": {"cidr": "fd00:ec2::23/128"}}]}""");
        assertThat(cluster.get("networkpolicy/full-belljar").findValuesAsText("port"))
                .doesNotContain("80");
    }

    @Test
    void aCertificateIsServedAndTheProbesFollow() throws Exception {
        assertThat(settings(full, "10.0.0.7").get(TlsOptions.KEY)).hasToString("/run/service-tls/tls.key");
        assertThat(full.at(POD + "/volumes").findValuesAsText("secretName")).contains("inner");
        assertThat(full.findValuesAsText("scheme")).containsExactly("HTTPS", "HTTPS", "HTTPS");
        assertThat(usual.findValuesAsText("scheme")).containsOnly("HTTP");
    }

    @Test
    void generatedKeysOutlastUpgradesAndAnUninstall() throws Exception {
        cluster.install("keys").passed();
        var keys = cluster.get("secret/keys-belljar-keys").get("data");
        var pem = new String(
                Base64.getDecoder().decode(keys.get("signing-key.pem").asText()), UTF_8);
        assertThat(Commands.output(List.of("openssl", "pkey", "-noout", "-text_pub", "-in", cluster.file(pem))))
                .startsWith("ED25519");
        assertThat(keys).isNotEqualTo(cluster.get("secret/belljar-keys").get("data"));

        cluster.install("keys", "--set=settings.pool=3").passed();
        assertThat(settings(cluster.get("deployment/keys-belljar"), "10.0.0.7").get(Options.POOL))
                .isEqualTo(3);
        cluster.helm("uninstall", "keys").passed();
        cluster.install("keys").passed();
        var blind = cluster.file(
                cluster.render("keys", "--show-only=templates/keys.yaml").passed());
        assertThat(cluster.kubectl("replace", "--filename", blind).text()).contains("immutable");
        assertThat(cluster.get("secret/keys-belljar-keys").get("data")).isEqualTo(keys);
        assertThat(cluster.kubectl("get", "secrets").passed()).doesNotContain("full-belljar-keys");
    }

    @Test
    void turningOnAutoscalingKeepsThePodsThatRun() throws Exception {
        String release = "7.a-release-whose-name-is-as-long-as-helm-will-permit";
        String lean = "--set=networkPolicy.enabled=false,disruptionBudget.enabled=false,serviceAccount.create=false";
        cluster.install(release, lean, "--set=replicas=5").passed();
        cluster.install(release, lean, "--set=autoscaling.enabled=true").passed();
        var found = Json.MAPPER.readTree(cluster.kubectl(
                        "get", "deployment,hpa,netpol,pdb,sa", "-ojson", "-lapp.kubernetes.io/instance=" + release)
                .passed());
        assertThat(found.get("items")).hasSize(2);
        assertIs(found.at("/items/0/spec/replicas"), "5");
        assertThat(found.at("/items/1/spec/scaleTargetRef/name")).isEqualTo(found.at("/items/0/metadata/name"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            image.repository=                          | image.repository is required
            image.repository=registry.test/belljar:1.0 | /image/repository
            database.existingSecret=                   | database.existingSecret is required
            blobs.url=                                 | blobs.url is required
            blobs.url=/var/blobs                       | /blobs/url
            replicaCount=3                             | replicaCount
            replicas=-1                                | /replicas
            privileges.mode=privileged                 | /privileges/mode
            privileges.seccompProfile.type=Localhost   | needs localhostProfile
            resources.limits.memory=null               | memory
            resources.limits.memory=1Gi                | more than serverMemory
            serverMemory=64Mi                          | at least 512Mi
            settings.total-memory=64GiB                | settings.total-memory cannot be set
            settings.total_memory=64GiB                | total_memory
            settings.testgen-model-key=secret          | from a Secret
            ingress.enabled=true                       | needs ingress.hosts
            service.type=LoadBalancer                  | needs networkPolicy.clients
            autoscaling.enabled=true,autoscaling.minReplicas=11  | cannot be more than
            autoscaling.enabled=true,resources.requests.cpu=null | needs resources.requests.cpu
            """)
    void aBadValueIsRefusedByName(String value, String reason) throws Exception {
        var said = cluster.render("bad", "--set=" + value);
        assertThat(said.exitCode()).isNotZero();
        assertThat(said.text()).contains(reason);
    }

    @Test
    void aUserNamespaceIsRefusedWhereItCouldBeDroppedInSilence() throws Exception {
        assertThat(cluster.render("old", "--set=privileges.mode=userNamespace", "--kube-version=1.32.0")
                        .text())
                .contains("needs Kubernetes 1.33");
    }

    /** What Belljar reads in this Deployment's pods, with a fitting value for each that the kubelet would fill in. */
    private static Settings settings(JsonNode deployment, String podAddress) throws IOException {
        var environment = new HashMap<String, String>();
        for (var variable : deployment.at(SERVER + "/env")) {
            String value = variable.has("value")
                    ? variable.get("value").asText().replace("$(POD_IP)", podAddress)
                    : "postgresql://user:password@database.test/belljar";
            environment.put(variable.get("name").asText(), value);
        }
        assertThat(Settings.unknownVariables(environment)).isEmpty();
        String file = cluster.file(deployment
                .at("/spec/template/metadata/annotations/belljar~1settings")
                .asText());
        return Settings.load(Map.of(Options.CONFIG.name(), file), environment);
    }

    private static Duration seconds(JsonNode count) {
        return Duration.ofSeconds(count.asLong());
    }

    private static void assertIs(JsonNode found, String json) throws IOException {
        assertThat(found).isEqualTo(Json.MAPPER.readTree(json));
    }
}
