apiVersion: batch/v1
kind: Job
metadata: {{- include "shop.metadata" (list . "migrate") | nindent 2 }}
  annotations:
    helm.sh/hook: post-install,pre-upgrade
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: {{ .Values.backend.image }}
          command: [python, -m, shop.manage, migrate{{ if .Values.seed }}, seed{{ end }}]
          envFrom: [{secretRef: {name: {{ .Release.Name }}-database}}]
