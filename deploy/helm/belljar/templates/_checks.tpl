{{/* What values.schema.json cannot say, or cannot say clearly. */}}
{{- define "belljar.checks" -}}
{{- $v := .Values -}}
{{- if not $v.image.repository -}}
{{- fail "image.repository is required: build the image with deploy/image/build, push it, and name it here." -}}
{{- end -}}
{{- if not $v.database.existingSecret -}}
{{- fail "database.existingSecret is required: a Secret that holds postgresql://user:password@host/db under database.key." -}}
{{- end -}}
{{- if not $v.blobs.url -}}
{{- fail "blobs.url is required, as in s3://bucket/prefix: replicas share an S3 store." -}}
{{- end -}}

{{- $elsewhere := dict
  "backend" "pods use the native back end"
  "blobs" "use blobs.url"
  "config" "these settings are that file"
  "data" "it is the pod's scratch space: see scratchSize"
  "database" "use database.existingSecret"
  "drain-timeout" "use shutdown.drainSeconds"
  "host" "a pod listens on all of its addresses"
  "image" "build the server image with --toolbox"
  "peer-address" "it is the pod's own address"
  "peer-secret" "use keys.existingSecret"
  "port" "use service.port"
  "project" "replicas share no folder"
  "s3-endpoint" "use blobs.endpoint"
  "s3-region" "use blobs.region"
  "signing-key" "use keys.existingSecret"
  "testgen-model-key" "settings are not secret, so give BELLJAR_TESTGEN_MODEL_KEY in extraEnv, from a Secret"
  "tls-cert" "use service.tlsSecret"
  "tls-key" "use service.tlsSecret"
  "total-memory" "it is resources.limits.memory less serverMemory" -}}
{{- range $name, $_ := $v.settings -}}
{{- with get $elsewhere $name }}{{ fail (printf "settings.%s cannot be set: %s." $name .) }}{{ end -}}
{{- end -}}

{{- if lt (int (include "belljar.mebibytes" $v.serverMemory)) 512 -}}
{{- fail "serverMemory must be at least 512Mi." -}}
{{- end -}}
{{- if lt (int (include "belljar.sandboxMebibytes" .)) 512 -}}
{{- fail (printf "resources.limits.memory (%s) must be at least 512Mi more than serverMemory (%s): the rest is for the sandboxes." $v.resources.limits.memory $v.serverMemory) -}}
{{- end -}}

{{- if $v.autoscaling.enabled -}}
{{- if gt (int $v.autoscaling.minReplicas) (int $v.autoscaling.maxReplicas) -}}
{{- fail "autoscaling.minReplicas cannot be more than autoscaling.maxReplicas." -}}
{{- end -}}
{{- if not (or (dig "requests" "cpu" "" $v.resources) $v.resources.limits.cpu) -}}
{{- fail "autoscaling needs resources.requests.cpu, since its target is a share of that." -}}
{{- end -}}
{{- end -}}

{{- if and (eq $v.privileges.mode "userNamespace") (semverCompare "<1.33.0-0" .Capabilities.KubeVersion.Version) -}}
{{- fail "privileges.mode=userNamespace needs Kubernetes 1.33: an older one may drop hostUsers without a word." -}}
{{- end -}}
{{- range list "seccompProfile" "appArmorProfile" -}}
{{- $profile := get $v.privileges . -}}
{{- if ne (eq $profile.type "Localhost") (not (empty $profile.localhostProfile)) -}}
{{- fail (printf "privileges.%s needs localhostProfile if its type is Localhost, and only then." .) -}}
{{- end -}}
{{- end -}}

{{- if and $v.ingress.enabled (not $v.ingress.hosts) -}}
{{- fail "ingress.enabled needs ingress.hosts: the server answers only to names that it knows." -}}
{{- end -}}
{{- if and $v.networkPolicy.enabled (not $v.networkPolicy.clients) (or $v.ingress.enabled (ne $v.service.type "ClusterIP")) -}}
{{- fail "An Ingress, NodePort or LoadBalancer needs networkPolicy.clients, such as the ingress controller's namespace: by default only this namespace's pods may call." -}}
{{- end -}}
{{- range $name, $_ := include "belljar.labels" . | fromYaml -}}
{{- if hasKey $v.podLabels $name }}{{ fail (printf "podLabels cannot have %s, which the chart sets." $name) }}{{ end -}}
{{- end -}}
{{- end }}
