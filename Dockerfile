# docker build -t cas-coach .    (for extras, add --build-arg EXTRAS=agent-sdk,voice)
# docker run -it --rm -v coach:/data cas-coach setup
# docker run -d --restart unless-stopped --stop-timeout 30 -v coach:/data -p 127.0.0.1:8765:8765 cas-coach
FROM python:3.11-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends curl taskwarrior tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 coach \
    && install -d -o coach -g coach -m 700 /data

# requirements.txt includes the PostgreSQL driver.
COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
ARG EXTRAS=postgres
RUN pip install --no-cache-dir -c /src/requirements.txt -c /src/requirements-agent-sdk.txt "/src[$EXTRAS]" \
    && touch /usr/local/cas-coach.image

USER coach
# HF_HOME keeps the speech model on the volume.
ENV COACH_HOME=/data COACH_HOST=0.0.0.0 PORT=8765 HF_HOME=/data/models
VOLUME /data
EXPOSE 8765
HEALTHCHECK CMD curl -fsS --noproxy '*' "http://127.0.0.1:$PORT/healthz" || exit 1
# tini reaps the curl that each on-exit hook leaves behind.
ENTRYPOINT ["tini", "--", "coach"]
CMD ["run"]
