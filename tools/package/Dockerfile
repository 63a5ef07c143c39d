# Not run: no container engine was at hand. docs/installing.md has the commands.
FROM debian:12-slim
ADD sluice.tar.gz /opt/
ENV PATH=/opt/sluice/bin:$PATH
USER 65532:65532
EXPOSE 8000 8001 8002
ENTRYPOINT ["sluice"]
CMD ["serve", "/models", "--host=0.0.0.0"]
