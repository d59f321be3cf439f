# Needs KubeRay 1.6 or later with the RayCronJob feature gate, a secret `hf-token` with the key `token`,
# and an image built from jobs/schedules/Dockerfile in place of `tokscan:local`.
# Only the head mounts the store. RayCronJob lets runs overlap, and the store's lock refuses the second.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tokscan-state
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: ray.io/v1
kind: RayCronJob
metadata:
  name: tokscan-nightly
spec:
  schedule: "17 3 * * *"
  jobTemplate:
    # Exit code 3 means that work is left for the next run. A crawl that stays stuck fails `status`.
    entrypoint: >-
      sh -c 'cd "$STATE"
      && { tokscan scan --job nightly --ray-address auto || [ $? -eq 3 ]; }
      && tokscan status --max-age 2d
      && tokscan changes'
    shutdownAfterJobFinishes: true
    rayClusterSpec:
      rayVersion: "2.61.0"
      headGroupSpec:
        rayStartParams:
          num-cpus: "0"
        template:
          spec:
            containers:
              - name: head
                image: tokscan:local
                env:
                  - {name: STATE, value: /state}
                  - name: HF_TOKEN
                    valueFrom:
                      secretKeyRef: {name: hf-token, key: token}
                resources:
                  limits: {cpu: "2", memory: 8Gi}
                volumeMounts:
                  - {name: state, mountPath: /state}
            volumes:
              - name: state
                persistentVolumeClaim: {claimName: tokscan-state}
      workerGroupSpecs:
        - groupName: probes
          replicas: 2
          minReplicas: 2
          maxReplicas: 2
          rayStartParams: {}
          template:
            spec:
              containers:
                - name: worker
                  image: tokscan:local
                  resources:
                    # A probe may take 4 GiB, and there is one for each CPU.
                    limits: {cpu: "4", memory: 20Gi}
