apiVersion: v1
kind: ConfigMap
metadata:
  name: web-env
  annotations:
    seal-test.dev/fill-from: web
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - port: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: web
          envFrom:
            - configMapRef: {name: web-env}
          readinessProbe:
            httpGet: {path: /, port: 8080}
            periodSeconds: 1
