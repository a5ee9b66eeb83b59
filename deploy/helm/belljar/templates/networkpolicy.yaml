{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $ports := list }}
{{- range .storagePorts }}{{ $ports = append $ports (int .) }}{{ end }}
{{- with $.Values.blobs.endpoint }}
{{- $url := urlParse . }}
{{- $port := regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (eq $url.scheme "http" | ternary "80" "443") }}
{{- $ports = append $ports (atoi $port) }}
{{- end }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "belljar.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "belljar.selector" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: 8750}]
      from: {{ .clients | default (list (dict "podSelector" dict)) | toJson }}
    - ports: [{port: 8751}]
      from:
        - podSelector:
            matchLabels: {{- include "belljar.selector" $ | nindent 14 }}
  egress:
    - ports: [{port: 8751}]
      to:
        - podSelector:
            matchLabels: {{- include "belljar.selector" $ | nindent 14 }}
    # To anywhere, since a cluster's resolver may be a pod, the node or a link-local address.
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports:
        {{- range uniq $ports }}
        - port: {{ . }}
        {{- end }}
      {{- with .storage }}
      to: {{ toJson . }}
      {{- end }}
    {{- if not $.Values.blobs.existingSecret }}
    # The node's agent for EKS Pod Identity.
    - ports: [{port: 80}]
      to: [{ipBlock: {cidr: 169.254.170.23/32}}, {ipBlock: {cidr: "fd00:ec2::23/128"}}]
    {{- end }}
    {{- with include "belljar.outboundPorts" $ }}
    # For packages and egress. A policy cannot name hosts, so Belljar's proxy holds code to those.
    - ports:
        {{- range splitList " " . }}
        - port: {{ . }}
        {{- end }}
    {{- end }}
    {{- with .extraEgress }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
{{- end }}
