{{- $postgres := list . "postgres" }}
apiVersion: v1
kind: Secret
metadata: {{- include "shop.metadata" (list . "database") | nindent 2 }}
stringData:
  PGHOST: {{ .Release.Name }}-postgres
  PGUSER: shop
  PGDATABASE: shop
  PGPASSWORD: {{ required "Set postgres.password." .Values.postgres.password | quote }}
---
apiVersion: v1
kind: Service
metadata: {{- include "shop.metadata" $postgres | nindent 2 }}
spec:
  selector: {{ include "shop.labels" $postgres }}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "shop.metadata" $postgres | nindent 2 }}
spec:
  serviceName: {{ .Release.Name }}-postgres
  selector:
    matchLabels: {{ include "shop.labels" $postgres }}
  template:
    metadata:
      labels: {{ include "shop.labels" $postgres }}
    spec:
      containers:
        - name: postgres
          image: {{ .Values.postgres.image }}
          env:
            - {name: POSTGRES_USER, value: shop}
            - name: POSTGRES_PASSWORD
              valueFrom: {secretKeyRef: {name: {{ .Release.Name }}-database, key: PGPASSWORD}}
          readinessProbe:
            # Over TCP, because the server that first sets the database up listens on a socket alone.
            exec: {command: [pg_isready, --host=127.0.0.1, --username=shop]}
            periodSeconds: 2
            timeoutSeconds: 5
          volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data, subPath: data}]
  {{- if .Values.postgres.storage }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .Values.postgres.storage }}}}
  {{- else }}
      volumes: [{name: data, emptyDir: {}}]
  {{- end }}
