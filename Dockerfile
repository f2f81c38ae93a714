# docker build -t cas-coach .    (for COACH_RUNTIME=agent-sdk, add --build-arg AGENT_SDK=1)
# docker run -it --rm -v coach:/data cas-coach setup
# docker run -d --restart unless-stopped --stop-timeout 30 -v coach:/data -p 127.0.0.1:8765:8765 cas-coach
FROM python:3.11-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends curl taskwarrior tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 coach \
    && install -d -o coach -g coach -m 700 /data

# requirements.txt includes the PostgreSQL driver.
ARG AGENT_SDK=
COPY requirements.txt requirements-agent-sdk.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt \
    ${AGENT_SDK:+-r /src/requirements-agent-sdk.txt}
COPY . /src
RUN pip install --no-cache-dir --no-deps /src

USER coach
ENV COACH_HOME=/data COACH_HOST=0.0.0.0 PORT=8765
VOLUME /data
EXPOSE 8765
HEALTHCHECK CMD curl -fsS --noproxy '*' "http://127.0.0.1:$PORT/healthz" || exit 1
# tini reaps the curl that each on-exit hook leaves behind.
ENTRYPOINT ["tini", "--", "coach"]
CMD ["run"]
