apiVersion: apps/v1
kind: Deployment
metadata:
  name: leafcheck
spec:
  selector:
    matchLabels: {app: leafcheck}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: leafcheck}
    spec:
      # Otherwise the Service below sets LEAFCHECK_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: leafcheck
          image: leafcheck:0.4.0 # build it, push it to your registry, and name it here
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: LEAFCHECK_SHUTDOWN_DELAY_S, value: "5"}
            # No pod starts until this secret exists. To serve without a key, delete this entry.
            - name: LEAFCHECK_API_KEY
              valueFrom:
                secretKeyRef: {name: leafcheck, key: api-key}
          resources:
            requests: {cpu: "2", memory: 1Gi}
            limits: {cpu: "2", memory: 2Gi}
          startupProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 1
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: leafcheck
spec:
  selector: {app: leafcheck}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: leafcheck
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: leafcheck}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
