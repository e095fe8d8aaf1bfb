# The context is the repository's root, for the sake of libs/.
FROM python:3.12-slim
ENV PYTHONPATH=/opt/libs PYTHONUNBUFFERED=1
WORKDIR /app
COPY backend/requirements.txt .
RUN pip install --no-cache-dir --disable-pip-version-check -r requirements.txt
COPY libs /opt/libs
COPY backend .
CMD ["gunicorn", "--bind", "0.0.0.0:8000", "shop.app:app"]
