FROM python:3.11.14-slim-bookworm

COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.txt "/source[avro,librdkafka,msk,protobuf,s3]" \
    && rm -r /source \
    && useradd --create-home --uid 10001 stream-gmm

USER 10001
WORKDIR /home/stream-gmm
# Numba cannot write beside the installed package, and the ports must be open to other containers.
ENV NUMBA_CACHE_DIR=/home/stream-gmm/.cache/numba \
    STREAM_GMM_HTTP__HOST=0.0.0.0 \
    STREAM_GMM_CONSOLE__HOST=0.0.0.0 \
    STREAM_GMM_CONSOLE__STORE=console/console.db

# A new volume takes the owner of the folder under it. The demo leaves the kernels compiled.
RUN mkdir snapshots console && cd /tmp && stream-gmm demo && rm -f ./*.html

EXPOSE 9464 9465
ENTRYPOINT ["stream-gmm"]
CMD ["run"]
