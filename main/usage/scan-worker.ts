import { answerCalls } from '../worker-calls.ts';
import { scanBatch } from './scan.ts';

const calls = { scanBatch, close() {} };
export type ScanCalls = typeof calls;

answerCalls(calls);
