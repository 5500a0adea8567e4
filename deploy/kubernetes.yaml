# Two replicas, as docs/first-apply.md sets them up. They need the ConfigMap and the Secret that it makes.

apiVersion: v1
kind: ServiceAccount
metadata:
  name: ensured
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ensured
spec:
  replicas: 2
  selector:
    matchLabels: { app: ensured }
  template:
    metadata:
      labels: { app: ensured }
    spec:
      serviceAccountName: ensured
      # Its links would set variables whose names start with ENSURED_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: ensured
          image: ensured:0.3.0 # Build it from the Dockerfile, and push it where the cluster can pull.
          ports:
            - { name: http, containerPort: 8080 }
          env:
            - { name: ENSURED_CONFIG, value: /etc/ensured/ensured.toml }
            - { name: AWS_REGION, value: us-east-1 }
          envFrom:
            - secretRef: { name: ensured }
          volumeMounts:
            - { name: config, mountPath: /etc/ensured, readOnly: true }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 3
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
      volumes:
        - name: config
          configMap: { name: ensured }
---
apiVersion: v1
kind: Service
metadata:
  name: ensured
spec:
  selector: { app: ensured }
  ports:
    - { name: http, port: 8080, targetPort: http }
