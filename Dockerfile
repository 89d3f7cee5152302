# One image serves as the web process, the Dask scheduler and the workers, whose versions must match.
FROM python:3.11-slim

WORKDIR /opt/tailwise
COPY pyproject.toml constraints.txt README.md ./
COPY alembic alembic
COPY static static
COPY engine engine
COPY app app
RUN pip install --no-cache-dir --constraint constraints.txt ".[cluster]"

# A new volume takes this folder's owner. It is not the user's own, since a restore needs it empty.
RUN useradd --uid 10001 --create-home tailwise && install -d -o tailwise -g tailwise -m 700 /var/lib/tailwise
ENV TAILWISE_HOME=/var/lib/tailwise
USER 10001
WORKDIR /home/tailwise

EXPOSE 8050
CMD ["tailwise", "serve", "--host", "0.0.0.0", "--port", "8050"]
