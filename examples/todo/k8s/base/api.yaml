apiVersion: v1
kind: Secret
metadata:
  name: api-env
  annotations:
    seal-test.dev/fill-from: api
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector: {app: api}
  ports:
    - port: 8000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      containers:
        - name: api
          image: api
          envFrom:
            - secretRef: {name: api-env}
          readinessProbe:
            httpGet: {path: /api/health, port: 8000}
            periodSeconds: 1
          env:
            - {name: DATABASE, value: /data/todo.sqlite}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: data, emptyDir: {}}
