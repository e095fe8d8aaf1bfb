{{- $backend := list . "backend" }}
apiVersion: v1
kind: Service
metadata: {{- include "shop.metadata" $backend | nindent 2 }}
spec:
  selector: {{ include "shop.labels" $backend }}
  ports: [{port: 8000}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "shop.metadata" $backend | nindent 2 }}
spec:
  selector:
    matchLabels: {{ include "shop.labels" $backend }}
  template:
    metadata:
      labels: {{ include "shop.labels" $backend }}
    spec:
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      containers:
        - name: backend
          image: {{ .Values.backend.image }}
          {{- with .Values.backend.command }}
          command: {{ toJson . }}
          {{- end }}
          envFrom: [{secretRef: {name: {{ .Release.Name }}-database}}]
          readinessProbe: {httpGet: {path: /api/health, port: 8000}, periodSeconds: 1, timeoutSeconds: 5}
