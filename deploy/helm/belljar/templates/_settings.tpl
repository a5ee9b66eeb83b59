{{/* A quantity such as 8Gi or 512Mi, in MiB. */}}
{{- define "belljar.mebibytes" -}}
{{ mulf (regexFind "^[0-9.]+" .) (ternary 1024 1 (hasSuffix "Gi" .)) | int64 }}
{{- end }}

{{/*
The sandboxes' cap must be reached before the pod's: there the kernel kills one run, and at the pod's it kills the server too.
*/}}
{{- define "belljar.sandboxMebibytes" -}}
{{ sub (include "belljar.mebibytes" .Values.resources.limits.memory) (include "belljar.mebibytes" .Values.serverMemory) }}
{{- end }}

{{- define "belljar.allowedHosts" -}}
{{- $name := include "belljar.name" . -}}
{{- $inside := printf "%s.%s" $name .Release.Namespace -}}
{{- $hosts := list $name $inside (printf "%s.svc" $inside) (printf "%s.svc.%s" $inside .Values.clusterDomain) -}}
{{- if .Values.ingress.enabled }}{{ $hosts = concat $hosts .Values.ingress.hosts }}{{ end -}}
{{- with get .Values.settings "allowed-hosts" -}}
{{- $hosts = concat $hosts (kindIs "slice" . | ternary . (list .)) -}}
{{- end -}}
{{- join "," (uniq $hosts) -}}
{{- end }}

{{/* The ports that the settings packages and egress lead to, with spaces between them. */}}
{{- define "belljar.outboundPorts" -}}
{{- $ports := list -}}
{{- $packages := get .Values.settings "packages" | toStrings | join "," | lower -}}
{{- range $name, $setting := dict "pypi" "pypi-index" "npm" "npm-registry" -}}
{{- if contains $name $packages -}}
{{- $url := get $.Values.settings $setting | default "https://default" | urlParse -}}
{{- $ports = append $ports (regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "http" | ternary "80" "443")) -}}
{{- end -}}
{{- end -}}
{{- range get .Values.settings "egress" | toStrings | join "," | nospace | splitList "," | compact -}}
{{- $ports = concat $ports (regexFind ":[0-9]+$" . | trimPrefix ":" | default "80 443" | splitList " ") -}}
{{- end -}}
{{- uniq $ports | join " " -}}
{{- end }}

{{- define "belljar.scheme" -}}
{{ empty .Values.service.tlsSecret | ternary "http" "https" }}
{{- end }}

{{/* A file and not variables, since a misspelt name is an error only there. */}}
{{- define "belljar.settings" -}}
{{- $own := dict
  "allowed-hosts" (include "belljar.allowedHosts" .)
  "blobs" .Values.blobs.url
  "drain-timeout" (printf "%ds" (int .Values.shutdown.drainSeconds))
  "signing-key" "/run/belljar/signing-key.pem"
  "total-memory" (printf "%sMiB" (include "belljar.sandboxMebibytes" .)) -}}
{{- with .Values.blobs.endpoint }}{{ $_ := set $own "s3-endpoint" . }}{{ end -}}
{{- with .Values.blobs.region }}{{ $_ := set $own "s3-region" . }}{{ end -}}
{{- if .Values.service.tlsSecret }}{{ $own = merge $own (dict "tls-cert" "/run/service-tls/tls.crt" "tls-key" "/run/service-tls/tls.key") }}{{ end -}}
{{- /* Also for the commands of `kubectl exec`, which listen nowhere. */ -}}
{{- if kindIs "invalid" (index .Values.settings "allow-weak-limits") }}{{ $_ := set $own "allow-weak-limits" "off" }}{{ end -}}
{{- range $name, $value := merge $own (omit .Values.settings "allowed-hosts") -}}
{{- if kindIs "bool" $value -}}
{{- /* YAML reads a bare on or off as a boolean. */ -}}
{{ $name }} = {{ ternary "on" "off" $value | quote }}
{{ else if not (kindIs "invalid" $value) -}}
{{ $name }} = {{ toJson $value }}
{{ end -}}
{{- end -}}
{{- end }}

{{- define "belljar.environment" -}}
- name: BELLJAR_CONFIG
  value: /etc/belljar/config.toml
- name: JAVA_OPTS
  value: {{ printf "-Xmx%dm -XX:+ExitOnOutOfMemoryError %s" (div (include "belljar.mebibytes" .Values.serverMemory) 2) .Values.javaOptions | trim | quote }}
- name: POD_IP
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
- name: BELLJAR_PEER_ADDRESS
  value: $(POD_IP):8751
- name: BELLJAR_PEER_SECRET
  valueFrom:
    secretKeyRef: {name: {{ include "belljar.keysSecret" . | quote }}, key: peer-secret}
- name: BELLJAR_DATABASE
  valueFrom:
    secretKeyRef: {name: {{ quote .Values.database.existingSecret }}, key: {{ quote .Values.database.key }}}
{{- with $secret := .Values.blobs.existingSecret }}
{{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
- name: {{ . }}
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}
{{- end }}
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
