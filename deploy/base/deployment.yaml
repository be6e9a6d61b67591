apiVersion: apps/v1
kind: Deployment
metadata:
  name: reseat
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: reseat
  template:
    metadata:
      labels:
        app.kubernetes.io/name: reseat
    spec:
      serviceAccountName: reseat
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: reseat
          # No image is published. Build one with `make image`, and name it under `images` in an overlay.
          image: reseat:dev
          imagePullPolicy: IfNotPresent
          args:
            - --configmap=reseat/reseat-policy
            # Even one replica overlaps with its successor during a rollout.
            - --leader-elect
            - --leader-elect-resource-namespace=reseat
            - --leader-elect-resource-name=reseat
            - --leader-elect-lease-duration=15s
            - --leader-elect-renew-deadline=10s
            - --leader-elect-retry-period=2s
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            # Keep this a little under the memory limit, so that Go collects garbage before the kernel kills it.
            - name: GOMEMLIMIT
              value: 200MiB
          ports:
            - name: https
              containerPort: 10258
          livenessProbe:
            httpGet:
              path: /healthz
              port: https
              scheme: HTTPS
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: https
              scheme: HTTPS
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
