# See docs/cluster.md. image.repository, database.existingSecret and blobs.url have no default.

image:
  # Where you pushed the image of deploy/image/build.
  repository: ""
  # The chart's appVersion if empty. A digest wins over a tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets.
  pullSecrets: []

database:
  # A Secret that holds postgresql://user:password@host/db, and its key for that.
  existingSecret: ""
  key: DATABASE_URL

blobs:
  # s3://bucket/prefix
  url: ""
  # For a store other than AWS's.
  endpoint: ""
  region: ""
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Leave it empty for a web identity or EKS Pod Identity.
  existingSecret: ""

keys:
  # A Secret with signing-key.pem and peer-secret. If empty, the chart makes one, once, and never deletes it.
  existingSecret: ""

# Any of docs/settings.md, such as {pool: 4, max-timeout: 120s}. They are not kept secret.
settings: {}

# Without autoscaling.
replicas: 2

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  # Percent of resources.requests.cpu. The sandboxes' use counts.
  targetCPUUtilization: 60
  # Slow to shrink, since a pod takes its Python sessions with it.
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies:
        - {type: Pods, value: 1, periodSeconds: 300}

# For the server and its sandboxes together. The memory request is the limit, unless you name one.
resources:
  requests:
    cpu: 2
  limits:
    memory: 8Gi

# The server's part of resources.limits.memory; half of it is the heap. The sandboxes get the rest.
serverMemory: 1Gi

# Disk for files in transit. A pod that uses more is evicted.
scratchSize: 20Gi

privileges:
  # setup: the entry point starts as root with SYS_ADMIN and SETUID, and gives them up before the server starts.
  # userNamespace: no root and no capability, where runtimeClassName names a runtime that gives pods a writable cgroup.
  mode: setup
  # A runtime's default profiles forbid sandboxes. {type: Localhost, localhostProfile: NAME} names one of your own.
  seccompProfile:
    type: Unconfined
  appArmorProfile:
    type: Unconfined
  seLinuxOptions: {}

runtimeClassName: ""

shutdown:
  # How long a pod that is to stop still takes calls, while Services and proxies learn of it.
  delaySeconds: 10
  # How long its calls then have to finish. Keep it above the setting max-timeout. An idle pod does not wait.
  drainSeconds: 630

# Timings only. The chart chooses what is asked.
probes:
  startup: {periodSeconds: 2, timeoutSeconds: 10, failureThreshold: 150}
  readiness: {periodSeconds: 5, timeoutSeconds: 20, failureThreshold: 3}
  liveness: {periodSeconds: 20, timeoutSeconds: 20, failureThreshold: 6}

disruptionBudget:
  enabled: true
  maxUnavailable: 1

service:
  type: ClusterIP
  port: 8750
  # A Secret of the type kubernetes.io/tls, with which the pods serve HTTPS. A renewal needs no restart.
  tlsSecret: ""
  annotations: {}

# The server answers to the Service's names in this domain, to ingress.hosts, and to settings.allowed-hosts.
clusterDomain: cluster.local

ingress:
  enabled: false
  className: ""
  hosts: []
  # A Secret with the certificate for all of the hosts.
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may call, as a NetworkPolicy's peers. If empty, the pods of the release's namespace.
  clients: []
  # Where the database and the S3 store are, likewise. If empty, anywhere.
  storage: []
  # Their TCP ports. The chart adds that of blobs.endpoint.
  storagePorts: [5432, 443]
  # More egress rules, such as one for testgen-model-url.
  extraEgress: []

# Pods get no token for the Kubernetes API. A web identity's token is another, which its webhook adds.
serviceAccount:
  create: true
  name: ""
  annotations: {}

# One with no labelSelector gets the release's.
topologySpreadConstraints:
  - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
  - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podAnnotations: {}
podLabels: {}

# More options for the JVM.
javaOptions: ""
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
