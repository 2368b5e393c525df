# From the repository's root: docker build --file deploy/Dockerfile --tag automate .
FROM python:3.12-slim
COPY pyproject.toml constraints.txt README.md /source/
COPY automate /source/automate
COPY connectors /source/connectors
COPY templates /source/templates
COPY static /source/static
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[postgresql]' \
    && rm -r /source \
    && useradd --system automate \
    && install --directory --owner automate --mode 700 /data
USER automate
ENV AUTOMATE_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["automate"]
CMD ["serve", "--host", "0.0.0.0"]
