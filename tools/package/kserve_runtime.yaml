# Not run: no cluster was at hand. Set the image to where you pushed that of the Dockerfile.
apiVersion: serving.kserve.io/v1alpha1
kind: ClusterServingRuntime
metadata:
  name: sluice
spec:
  annotations:
    prometheus.kserve.io/path: /metrics
    prometheus.kserve.io/port: "8002"
  # The storage URI is a repository in Triton's layout: NAME/1/model.onnx.
  supportedModelFormats:
    - name: onnx
      version: "1"
  protocolVersions: [v2, grpc-v2]
  containers:
    - name: kserve-container
      image: sluice:latest
      args: [serve, /mnt/models, --host=0.0.0.0, --port=8080, --grpc_port=9000, --metrics_port=8002]
      # Sluice takes as many threads as the limit allows.
      resources:
        requests: { cpu: "2", memory: 2Gi }
        limits: { cpu: "2", memory: 2Gi }
      readinessProbe:
        httpGet: { path: /v2/health/ready, port: 8080 }
      securityContext:
        allowPrivilegeEscalation: false
        runAsNonRoot: true
        capabilities: { drop: [ALL] }
