{{- include "belljar.checks" . -}}
{{- $name := include "belljar.name" . -}}
{{- $scheme := include "belljar.scheme" . | upper -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "belljar.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- else }}
  {{- /* The count is the autoscaler's, but to leave it out could cut a running release to one pod. */}}
  {{- with lookup "apps/v1" "Deployment" .Release.Namespace $name }}
  replicas: {{ .spec.replicas }}
  {{- end }}
  {{- end }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 25%
  # A node's first pull is of several gigabytes.
  progressDeadlineSeconds: 1800
  selector:
    matchLabels: {{- include "belljar.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "belljar.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      annotations:
        # Here and not in a ConfigMap, so that old pods keep their settings when an upgrade's are refused.
        belljar/settings: {{ include "belljar.settings" . | toJson }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "belljar.serviceAccount" . | quote }}
      automountServiceAccountToken: false
      # A Service named belljar would set BELLJAR_PORT.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdown.delaySeconds .Values.shutdown.drainSeconds 10 }}
      {{- if eq .Values.privileges.mode "userNamespace" }}
      hostUsers: false
      {{- end }}
      {{- with .Values.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 60750
        runAsGroup: 60750
        fsGroup: 60750
        seccompProfile:
          type: RuntimeDefault
        {{- with .Values.privileges.seLinuxOptions }}
        seLinuxOptions: {{- toYaml . | nindent 10 }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      initContainers:
        # Belljar takes only a key that no other user can read, and a Secret's files belong to root.
        - name: signing-key
          image: {{ include "belljar.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [install, --mode=600, /run/keys/signing-key.pem, /run/belljar/]
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: keys, mountPath: /run/keys, readOnly: true}
            - {name: signing-key, mountPath: /run/belljar}
      containers:
        - name: belljar
          image: {{ include "belljar.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          securityContext: {{- include "belljar.privileges" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          ports:
            - {name: http, containerPort: 8750}
            - {name: tcp-peer, containerPort: 8751}
          env: {{- include "belljar.environment" . | nindent 12 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          # No probe asks the store. In its outage a restart would only end sessions, and callers should get a 503.
          startupProbe:
            httpGet: {path: "/healthz?only=process", port: http, scheme: {{ $scheme }}}
            {{- toYaml .Values.probes.startup | nindent 12 }}
          livenessProbe:
            httpGet: {path: "/healthz?only=process", port: http, scheme: {{ $scheme }}}
            {{- toYaml .Values.probes.liveness | nindent 12 }}
          readinessProbe:
            httpGet: {path: "/healthz?only=sandbox", port: http, scheme: {{ $scheme }}}
            {{- toYaml .Values.probes.readiness | nindent 12 }}
          {{- with int .Values.shutdown.delaySeconds }}
          lifecycle:
            preStop:
              sleep: {seconds: {{ . }}}
          {{- end }}
          volumeMounts:
            - {name: settings, mountPath: /etc/belljar, readOnly: true}
            - {name: signing-key, mountPath: /run/belljar, readOnly: true}
            - {name: scratch, mountPath: /var/lib/belljar}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.service.tlsSecret }}
            - {name: service-tls, mountPath: /run/service-tls, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: settings
          downwardAPI:
            items:
              - path: config.toml
                fieldRef:
                  fieldPath: metadata.annotations['belljar/settings']
        - name: keys
          secret:
            secretName: {{ include "belljar.keysSecret" . | quote }}
            defaultMode: 0440
            items:
              - {key: signing-key.pem, path: signing-key.pem}
        - name: signing-key
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: scratch
          emptyDir: {sizeLimit: {{ quote .Values.scratchSize }}}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
        {{- with .Values.service.tlsSecret }}
        - name: service-tls
          secret: {secretName: {{ quote . }}, defaultMode: 0440}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      topologySpreadConstraints:
        {{- $own := dict "labelSelector" (dict "matchLabels" (include "belljar.selector" . | fromYaml)) "matchLabelKeys" (list "pod-template-hash") }}
        {{- range .Values.topologySpreadConstraints }}
        - {{ hasKey . "labelSelector" | ternary . (merge dict . $own) | toJson }}
        {{- end }}
      {{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
