# `make image` builds this from a folder that it prepares: the static binary and CA roots, and nothing else.
FROM scratch
COPY root/ /
LABEL org.opencontainers.image.title=reseat org.opencontainers.image.licenses=Apache-2.0
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 1000:1000
EXPOSE 10258
ENTRYPOINT ["/bin/reseat"]
