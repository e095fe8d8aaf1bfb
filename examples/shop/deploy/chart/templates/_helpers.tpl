{{/* Each takes a list: the chart's context, and a component's name. */}}

{{- define "shop.labels" -}}
{app.kubernetes.io/instance: {{ (first .).Release.Name }}, app.kubernetes.io/component: {{ last . }}}
{{- end }}

{{- define "shop.metadata" -}}
name: {{ (first .).Release.Name }}-{{ last . }}
labels: {{ include "shop.labels" . }}
{{- end }}
