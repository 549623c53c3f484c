import http from 'node:http';
import { once } from 'node:events';
import { createParser } from 'eventsource-parser';

/** Calls back with each server-sent event of a route of the sandbox's monitor. */
export async function onEvents(box, route, listener) {
  const { port, token } = box.address;
  const request = http.get({
    host: '127.0.0.1',
    port,
    path: route,
    agent: false,
    headers: { authorization: `Bearer ${token}` },
  });
  const [response] = await once(request, 'response');
  const parser = createParser({ onEvent: ({ event, data }) => listener(event, JSON.parse(data)) });
  response
    .setEncoding('utf8')
    .on('data', parser.feed)
    .on('error', () => {});
  request.on('error', () => {});
  box.onClose(() => request.destroy());
}

/** The alerts from now on: `shown` in order, and the ids of those `withdrawn`. */
export async function watchAlerts(box) {
  const alerts = { shown: [], withdrawn: [] };
  await onEvents(box, '/api/pushes', (_, { name, data }) => {
    if (name === 'alert.shown') alerts.shown.push(data);
    if (name === 'alert.withdrawn') alerts.withdrawn.push(data.id);
  });
  return alerts;
}

export const stateOf = (box, id) => async () => (await box.session(id))?.agentState.state;
