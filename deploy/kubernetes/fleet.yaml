# A fleet: three replicas that share a Valkey, with a key for each robot. It takes the place of deployment.yaml.
# Set the image and the backends, then:
#
#   kubectl create secret generic toolhoist \
#     --from-literal=api-key="$(openssl rand -hex 24)" --from-literal=valkey-password="$(openssl rand -hex 24)"
#   kubectl create secret generic toolhoist-keys \
#     --from-literal=rover-1="$(openssl rand -hex 24)" --from-literal=rover-2="$(openssl rand -hex 24)"
#   kubectl apply -f deploy/kubernetes/fleet.yaml
#
# After a change to the config or a key, run: kubectl rollout restart deployment/toolhoist
apiVersion: v1
kind: ConfigMap
metadata:
  name: toolhoist
data:
  toolhoist.yaml: |
    keys:
      rover-1: {key_file: /keys/rover-1, models: [voice], max_requests: 4, requests_per_minute: 120}
      rover-2: {key_file: /keys/rover-2, models: [voice], max_requests: 4, requests_per_minute: 120}
    models:
      # Name each server and not their Service, so that a conversation stays with the one that has it cached.
      voice: {backend: ["http://llama-0.llama:8080", "http://llama-1.llama:8080"]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: toolhoist
spec:
  replicas: 3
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
      volumes:
        - {name: config, configMap: {name: toolhoist}}
        - {name: keys, secret: {secretName: toolhoist-keys}}
      containers:
        - name: toolhoist
          image: toolhoist:dev
          env:
            - {name: TOOLHOIST_CONFIG, value: /config/toolhoist.yaml}
            - name: VALKEY_PASSWORD
              valueFrom:
                secretKeyRef: {name: toolhoist, key: valkey-password}
            - {name: TOOLHOIST_STORE, value: "redis://:$(VALKEY_PASSWORD)@toolhoist-valkey:6379"}
            - {name: TOOLHOIST_STORE_MB, value: "256"}
            # - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://otel-collector:4318"}
            - {name: TOOLHOIST_LOG_FORMAT, value: json}
            # Requests keep arriving until every node has heard that the pod is going.
            - {name: TOOLHOIST_DRAIN_DELAY, value: 5s}
            - {name: TOOLHOIST_DRAIN_TIMEOUT, value: 30s}
            - name: TOOLHOIST_API_KEY
              valueFrom:
                secretKeyRef: {name: toolhoist, key: api-key}
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
            - {name: keys, mountPath: /keys, readOnly: true}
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
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: toolhoist-valkey
spec:
  serviceName: toolhoist-valkey
  selector:
    matchLabels: {app.kubernetes.io/name: toolhoist-valkey}
  template:
    metadata:
      labels: {app.kubernetes.io/name: toolhoist-valkey}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999}
      containers:
        - name: valkey
          image: valkey/valkey:9-alpine
          # It has a response on its disk before it answers. toolhoist keeps it within --store-mb.
          command: [valkey-server, --dir, /data, --appendonly, "yes", --appendfsync, always, --requirepass, $(VALKEY_PASSWORD)]
          env:
            - name: VALKEY_PASSWORD
              valueFrom:
                secretKeyRef: {name: toolhoist, key: valkey-password}
          readinessProbe:
            tcpSocket: {port: 6379}
          resources:
            requests: {cpu: 50m, memory: 384Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: toolhoist-valkey
spec:
  selector: {app.kubernetes.io/name: toolhoist-valkey}
  ports:
    - {name: valkey, port: 6379}
