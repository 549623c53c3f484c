import { hash } from 'node:crypto';

export const hashOf = (text: string): string => hash('sha256', text, 'base64url');
