{{- $frontend := list . "frontend" }}
apiVersion: v1
kind: Service
metadata: {{- include "shop.metadata" $frontend | nindent 2 }}
spec:
  selector: {{ include "shop.labels" $frontend }}
  ports: [{port: 5173}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "shop.metadata" $frontend | nindent 2 }}
spec:
  selector:
    matchLabels: {{ include "shop.labels" $frontend }}
  template:
    metadata:
      labels: {{ include "shop.labels" $frontend }}
    spec:
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      containers:
        - name: frontend
          image: {{ .Values.frontend.image }}
          env: [{name: BACKEND_URL, value: "http://{{ .Release.Name }}-backend:8000"}]
          readinessProbe: {httpGet: {path: /, port: 5173}, periodSeconds: 1, timeoutSeconds: 5}
