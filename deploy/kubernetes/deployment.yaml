# toolhoist as a service of its own. Agents use http://toolhoist:8484/v1, with the key as their API key.
# Set the image and TOOLHOIST_BACKEND, then:
#
#   kubectl create secret generic toolhoist --from-literal=api-key="$(openssl rand -hex 24)"
#   kubectl apply -f deploy/kubernetes/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: toolhoist
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: toolhoist}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: toolhoist}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8484"}
    spec:
      automountServiceAccountToken: false
      # A Service named toolhoist would otherwise add variables that begin with TOOLHOIST_, as flags do.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40 # longer than the drain's delay and timeout together
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: toolhoist}
      containers:
        - name: toolhoist
          image: toolhoist:dev
          env:
            - {name: TOOLHOIST_BACKEND, value: "http://llama:8080"}
            - {name: TOOLHOIST_LOG_FORMAT, value: json}
            # Requests keep arriving until every node has heard that the pod is going.
            - {name: TOOLHOIST_DRAIN_DELAY, value: 5s}
            - {name: TOOLHOIST_DRAIN_TIMEOUT, value: 30s}
            - name: TOOLHOIST_API_KEY
              valueFrom:
                secretKeyRef: {name: toolhoist, key: api-key}
          ports:
            - {name: http, containerPort: 8484}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 1Gi} # no CPU limit: throttling would delay tokens
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: toolhoist
spec:
  selector: {app.kubernetes.io/name: toolhoist}
  # A replica stores the Responses API's conversations in its memory, so each client stays with one, for as long.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP: {timeoutSeconds: 86400}
  ports:
    - {name: http, port: 8484, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: toolhoist
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: toolhoist}
